//! C's own forms, which no Sysmel source produces: built by hand, lowered, translated, then compiled and run.

mod common;
#[path = "common/project.rs"]
mod project;

use project::Project;
use smelt_tast::hooks::Hooks;
use smelt_tast::*;

const AT: Span = Span::NONE;
const INT: TypeId = TypeId::INT32;

fn statement(kind: ExprKind) -> Expr {
    Expr::new(kind, TypeId::VOID, AT)
}

fn block(parts: Vec<Expr>) -> Expr {
    statement(ExprKind::Block(parts))
}

fn int(value: i64) -> Expr {
    Expr::integer(value, INT, AT)
}

fn read(local: LocalId) -> Expr {
    Expr::local(local, INT, AT)
}

fn c_operator(primitive: Primitive, arguments: [Expr; 2], ty: TypeId) -> Expr {
    Expr::new(ExprKind::COperator { primitive, arguments: arguments.into() }, ty, AT)
}

fn increase(local: LocalId, by: Expr) -> Expr {
    Expr::assign(read(local), c_operator(Primitive::Add, [read(local), by], INT), AT)
}

fn when_less(local: LocalId, limit: i64, then: ExprKind) -> Expr {
    let condition = c_operator(Primitive::Less, [read(local), int(limit)], TypeId::BOOLEAN);
    Expr::choose(condition, statement(then), Expr::void(AT), TypeId::VOID, AT)
}

fn answer(value: Expr) -> Expr {
    value.wrap(ExprKind::Return, TypeId::NEVER)
}

fn variable(function: &mut Function, name: &str) -> LocalId {
    function.locals.push(Local { mutable: true, ..Local::new(name, INT) })
}

/// The C of a program with this body, which must end with this status under every compiler that is installed.
fn check(status: i32, body: impl FnOnce(&mut Function, &mut Types) -> Vec<Expr>) -> String {
    let mut program = Program::new(Target::from_triple(&format!("{}-unknown", std::env::consts::ARCH)).unwrap());
    let mut function = Function::new("start", INT, AT);
    function.body = Some(block(body(&mut function, &mut program.types)));
    program.entry = Some(program.functions.push(function));
    program.stage = Stage::Traced;
    let options = passes::Options { optimize: true, verify: true, names_for_c: true };
    passes::lower(&mut program, &options, Hooks::NONE, &mut |_, _| {}).unwrap();
    let options = smelt_cast::Options { line_directives: false, stack_guard: false, main: true };
    let translation = smelt_cast::translate(&program, &options, Hooks::NONE).unwrap();

    let (project, text) = (Project::with(&[]), &translation.files[0].text);
    let header = "#define LIMIT 5\n#define TWICE(x) ((x) * 2)\ntypedef long sqInt;\n";
    project.write("program.c", format!("{header}{text}"));
    for name in translation.runtime {
        project.write(name, smelt_runtime::c_file(name).unwrap().text);
    }
    for compiler in ["gcc", "clang", "tcc", "g++"].into_iter().filter(|compiler| common::is_installed(compiler)) {
        let outcome = project.shell(&format!("{compiler} -O2 -Wall -Wextra -pedantic -Werror program.c && ./a.out"));
        assert_eq!(outcome.status, Some(status), "{compiler}: {}\n{text}", outcome.stderr);
    }
    text.clone()
}

#[test]
fn gotos_may_pass_declarations_in_both_directions() {
    let text = check(13, |function, _| {
        let [count, skipped, late] = ["count", "skipped", "late"].map(|name| variable(function, name));
        let [back, forth, inside, unused] = [(); 4].map(|()| function.new_label());
        vec![
            Expr::declare(count, int(0)),
            statement(ExprKind::Label(back)),
            increase(count, int(1)),
            when_less(count, 3, ExprKind::Goto(back)),
            when_less(count, 4, ExprKind::Goto(forth)),
            Expr::declare(skipped, int(100)),
            block(vec![
                Expr::declare(late, read(skipped)),
                increase(count, read(late)),
                statement(ExprKind::Label(inside)),
            ]),
            increase(count, int(5)),
            statement(ExprKind::Label(forth)),
            statement(ExprKind::Label(unused)),
            when_less(count, 13, ExprKind::Goto(inside)),
            answer(read(count)),
        ]
    });
    assert!(text.contains("int32_t count = 0;") && text.contains("int32_t skipped;"), "{text}");
}

#[test]
fn verbatim_c_sees_pinned_locals_under_their_own_names() {
    let text = check(42, |function, _| {
        let [other, pinned] = ["start", "start"].map(|name| variable(function, name));
        let verbatim =
            |text: &str, ty| Expr::new(ExprKind::Verbatim { text: text.into(), pinned: vec![pinned] }, ty, AT);
        vec![
            Expr::declare(other, int(2)),
            Expr::declare(pinned, int(10)),
            verbatim("start += 10", TypeId::VOID),
            answer(c_operator(Primitive::Multiply, [verbatim("start + 1", INT), read(other)], INT)),
        ]
    });
    assert!(text.contains("return (start + 1) * start_1;"), "{text}");
}

#[test]
fn headers_supply_types_constants_macros_and_conditions() {
    let text = check(16, |function, types| {
        let word = types.intern(TypeKind::Opaque("sqInt".into()));
        let wide = function.locals.push(Local::new("sqInt", word));
        let [total, inner] = ["LIMIT", "inner"].map(|name| variable(function, name));
        let limit = || Expr::constant(Constant::Named("LIMIT".into()), INT, AT);
        let doubled = ExprKind::CallUndeclared { name: "TWICE".into(), arguments: vec![Expr::local(wide, word, AT)] };
        let region = |condition: &str, then, otherwise| {
            statement(ExprKind::Preprocessed {
                condition: condition.into(),
                then: Box::new(then),
                otherwise: Box::new(otherwise),
            })
        };
        vec![
            Expr::declare(wide, Expr::integer(3, word, AT)),
            Expr::declare(total, Expr::new(doubled, INT, AT)),
            region(
                "LIMIT > 4",
                block(vec![Expr::declare(inner, limit()), increase(total, read(inner))]),
                answer(int(1)),
            ),
            region("defined(ABSENT)", answer(int(2)), increase(total, limit())),
            answer(read(total)),
        ]
    });
    assert!(text.contains("sqInt l_sqInt = 3;") && text.contains("\n#if LIMIT > 4\n"), "{text}");
}

#[test]
fn a_loop_that_tests_last_steps_after_continue_and_breaks_out_of_a_switch() {
    check(34, |function, _| {
        let [i, total] = ["i", "total"].map(|name| variable(function, name));
        let label = function.new_label();
        let case = |key, kind| Case { keys: vec![key], body: statement(kind) };
        let cases = vec![case(1, ExprKind::Continue(label)), case(4, ExprKind::Break(label))];
        let body = statement(ExprKind::Switch {
            value: Box::new(read(i)),
            cases,
            otherwise: Box::new(increase(total, int(10))),
        });
        let condition = c_operator(Primitive::Less, [read(i), int(9)], TypeId::BOOLEAN);
        let step = block(vec![increase(i, int(1)), increase(total, int(1))]);
        vec![
            Expr::declare(i, int(0)),
            Expr::declare(total, int(0)),
            statement(ExprKind::Loop(Box::new(Loop { label, condition, body, step, tests_first: false }))),
            answer(read(total)),
        ]
    });
}
