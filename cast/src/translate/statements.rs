//! Function bodies.
//!
//! Invariant: no path that a C compiler can see falls out of a case, or off the end of a function that must not end.

use super::Translator;
use super::constants::is_zero;
use super::expressions::has_effects;
use super::survey::Survey;
use super::threading::Threading;
use super::types::void;
use crate::syntax::{self as c, Declaration, Line, Statement, StatementKind};
use rustc_hash::FxHashMap;
use smelt_tast::{ASSERTING, Primitive, Qualifiers, Span, TypeId};
use smelt_tast::{Case, Constant, Expr, ExprKind, Function, FunctionId, LabelId, Local, LocalId, Loop, Name};

/// The function being translated.
#[derive(Default)]
pub struct Body<'a> {
    function: Option<&'a Function>,
    survey: Survey,
    labels: FxHashMap<LabelId, Name>,
    label_counts: FxHashMap<&'static str, usize>,
    innermost: Enclosing,
}

/// The innermost loop.
#[derive(Default)]
struct Enclosing {
    /// C's `break` would leave only a `switch`.
    is_behind_switch: bool,
    breaks: bool,
    continues: bool,
    exit: Option<Name>,
    threading: Option<Threading>,
}

/// Statements, and whether control may get past the last.
struct Sequence {
    statements: Vec<Statement>,
    completes: bool,
}

impl Sequence {
    fn new() -> Sequence {
        Sequence { statements: Vec::new(), completes: true }
    }

    /// Adds a statement that has no line of its own.
    fn add(&mut self, kind: StatementKind) {
        self.statements.push(Statement { kind, line: None });
    }

    fn add_macro(&mut self, name: &str) {
        self.add(StatementKind::Expr(c::Expr::call(name, Vec::new())));
    }
}

/// The condition and the one statement of an `If` that has no other.
fn guard(statement: &Expr) -> Option<(&Expr, &Expr)> {
    fn parts(arm: &Expr) -> &[Expr] {
        match &arm.kind {
            ExprKind::Block(parts) => parts,
            ExprKind::Constant(_) => &[],
            _ => std::slice::from_ref(arm),
        }
    }
    let ExprKind::If { condition, then, otherwise } = &statement.kind else { return None };
    let ([only], []) = (parts(then), parts(otherwise)) else { return None };
    Some((condition, only))
}

fn may_be_narrower(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::If { .. } | ExprKind::Primitive { primitive: Primitive::Convert, .. })
}

impl<'a> Body<'a> {
    pub fn function(&self) -> &'a Function {
        self.function.expect("statements and locals are only in functions")
    }

    pub fn local(&self, local: LocalId) -> &'a Local {
        &self.function().locals[local]
    }

    fn new_label(&mut self, stem: &'static str) -> Name {
        let count = self.label_counts.entry(stem).or_default();
        *count += 1;
        if *count == 1 { stem.into() } else { format!("{stem}_{}", *count - 1).into() }
    }

    fn label(&mut self, label: LabelId, stem: &'static str) -> Name {
        if !self.labels.contains_key(&label) {
            let name = self.new_label(stem);
            self.labels.insert(label, name);
        }
        self.labels[&label].clone()
    }
}

impl Translator<'_> {
    pub fn definition(&mut self, id: FunctionId, body: &Expr) -> c::Function {
        let function = &self.program.functions[id];
        self.body = Body { function: Some(function), survey: Survey::of(body), ..Body::default() };
        let mut out = Sequence::new();
        function.parameters.iter().for_each(|&parameter| self.excuse_if_unread(parameter, &mut out));
        if self.endless.contains(&id) {
            out.add_macro("SMELT_KEEP_FRAME");
        }
        self.contents(body, &mut out);
        // gcc wants a function with a result to hold a `return`, or a call that does not come back.
        let only_loops = matches!(out.statements.last(), Some(last) if !matches!(last.kind, StatementKind::Expr(_)))
            && !body.any(&mut |part| matches!(&part.kind, ExprKind::Return(value) if value.ty != TypeId::NEVER));
        if function.result != TypeId::VOID && (out.completes || (only_loops && function.result != TypeId::NEVER)) {
            match self.c_file() {
                Some(_) => out.add(StatementKind::Return(Some(self.zero(function.result)))),
                None => out.add_macro("SMELT_UNREACHABLE"),
            }
        }
        out.statements.pop_if(|last| matches!(last.kind, StatementKind::Return(None)));
        let (comment, line) = (function.comment.clone(), self.line(function.span));
        c::Function { comment, line, head: self.head(id), body: out.statements }
    }

    fn line(&self, span: Span) -> Option<Line> {
        (self.options.line_directives && span != Span::NONE).then(|| {
            let file = &self.program.sources.files[span.file];
            Line { path: file.path.clone(), number: file.line_and_column(span.start).0 }
        })
    }

    fn excuse_if_unread(&self, local: LocalId, out: &mut Sequence) {
        if !self.body.survey.read.contains(&local) {
            let local = self.body.local(local);
            let name = c::Expr::Atom(local.name.clone());
            out.add(StatementKind::Expr(if local.qualifiers.volatile { name.address() } else { name }.cast(void())));
        }
    }

    /// What goes between a pair of braces.
    fn scope(&mut self, expr: &Expr) -> Sequence {
        let mut out = Sequence::new();
        self.contents(expr, &mut out);
        out
    }

    fn contents(&mut self, expr: &Expr, out: &mut Sequence) {
        match &expr.kind {
            ExprKind::Block(parts) if self.counted_loop(parts).is_none() => {
                parts.iter().for_each(|part| self.statement(part, out));
            }
            _ => self.statement(expr, out),
        }
    }

    fn statement(&mut self, expr: &Expr, out: &mut Sequence) {
        if !matches!(expr.kind, ExprKind::Block(_) | ExprKind::Constant(_)) {
            self.comment_at(expr.span).into_iter().for_each(|comment| out.add(comment));
        }
        let (kind, completes) = match &expr.kind {
            ExprKind::Constant(_) => return,
            ExprKind::Block(parts) => match self.counted_loop(parts) {
                Some((variables, repeated)) => {
                    self.comment_at(expr.span).into_iter().for_each(|comment| out.add(comment));
                    return self.repetition(variables, repeated, expr.span, out);
                }
                None if parts
                    .iter()
                    .all(|part| !matches!(part.kind, ExprKind::Let { .. } | ExprKind::Verbatim { .. })) =>
                {
                    return self.contents(expr, out);
                }
                None => {
                    let inner = self.scope(expr);
                    (StatementKind::Block(inner.statements), inner.completes)
                }
            },
            ExprKind::Let { local, value } => return self.declaration(*local, value, expr.span, out),
            ExprKind::Loop(parts) => return self.repetition(&[], parts, expr.span, out),
            ExprKind::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            ExprKind::Switch { value, cases, otherwise } => self.switch(value, cases, otherwise, expr.span),
            ExprKind::Preprocessed { condition, then, otherwise } => {
                let (then, otherwise) = (self.scope(then), self.scope(otherwise));
                let completes = then.completes || otherwise.completes;
                match (then.statements, otherwise.statements) {
                    // The macro makes the same test.
                    (mut only, _) if &**condition == ASSERTING && only.len() == 1 => (only.remove(0).kind, true),
                    (then, otherwise) => {
                        (StatementKind::Preprocessed { condition: condition.clone(), then, otherwise }, completes)
                    }
                }
            }
            ExprKind::Break(_) => (self.leave_loop(), false),
            ExprKind::Continue(_) => {
                self.body.innermost.continues = true;
                self.body.innermost.threading.iter().for_each(|own| out.add(StatementKind::Expr(own.next.clone())));
                (StatementKind::Continue, false)
            }
            ExprKind::Return(value) if value.ty == TypeId::NEVER => return self.statement(value, out),
            ExprKind::Return(value) if self.body.function().result == TypeId::VOID => {
                self.statement(value, out);
                (StatementKind::Return(None), false)
            }
            ExprKind::Return(value) => {
                (StatementKind::Return(Some(self.converted(value, self.body.function().result))), false)
            }
            ExprKind::Label(label) if !self.body.survey.gotos.contains_key(label) => return,
            ExprKind::Label(label) if self.c_file().is_some() && !self.body.survey.always_used.contains(label) => {
                self.plain.uses_maybe_unused = true;
                (
                    StatementKind::Verbatim(
                        format!("{}: SMELT_MAYBE_UNUSED;", self.body.label(*label, "again")).into(),
                    ),
                    true,
                )
            }
            ExprKind::Label(label) => (StatementKind::Label(self.body.label(*label, "again")), true),
            ExprKind::Goto(label) => (StatementKind::Goto(self.body.label(*label, "done")), false),
            ExprKind::Verbatim { text, .. } if expr.ty == TypeId::VOID => {
                let is_whole = text.trim_end().ends_with([';', '}']) || text.trim_start().starts_with('#');
                // The text may end in a comment.
                let end = if text.lines().last().is_some_and(|line| line.contains("//")) { "\n;" } else { ";" };
                (StatementKind::Verbatim(if is_whole { text.clone() } else { format!("{text}{end}").into() }), true)
            }
            // Only a function's own declaration can tell C that it does not return.
            ExprKind::Call { function, .. } => (StatementKind::Expr(self.effect(expr)), !self.is_noreturn(*function)),
            _ => (StatementKind::Expr(self.effect(expr)), true),
        };
        self.emit(kind, expr.span, out);
        out.completes = completes;
    }

    fn emit(&self, kind: StatementKind, span: Span, out: &mut Sequence) {
        out.statements.push(Statement { kind, line: self.line(span) });
        out.completes = true;
    }

    pub fn local_variable(&mut self, local: LocalId) -> Declaration {
        let Local { name, ty, qualifiers, .. } = self.body.local(local);
        self.variable(&[], name, *ty, Qualifiers { constant: false, ..*qualifiers })
    }

    fn declaration(&mut self, local: LocalId, value: &Expr, span: Span, out: &mut Sequence) {
        if self.c_file().is_some() {
            let declaration = self.plain_declaration(local, value);
            self.emit(declaration, span, out);
            return self.excuse_if_unread(local, out);
        }
        let Local { name, ty, qualifiers, .. } = self.body.local(local);
        let (variable, target) = (self.local_variable(local), c::Expr::Atom(name.clone()));
        let is_entered = self.body.survey.entered.contains(&local);
        let aggregate = value.as_constant().filter(|_| self.program.types.is_aggregate(*ty));
        let (declaration, store) = match aggregate {
            Some(constant) if self.fits_braces(*ty) && !is_entered => {
                (variable.holding(self.initializer(constant, *ty)), None)
            }
            Some(constant) if is_zero(constant) || self.is_bare_array(*ty) || qualifiers.volatile => {
                (variable, Some(self.fill(target, constant, *ty, *qualifiers)))
            }
            _ if is_entered => (variable, Some(target.binary("=", self.converted(value, *ty)))),
            _ => (variable.holding(self.converted(value, *ty)), None),
        };
        self.emit(StatementKind::Declare(declaration), span, out);
        store.into_iter().for_each(|store| self.emit(StatementKind::Expr(store), span, out));
        self.excuse_if_unread(local, out);
    }

    fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> (StatementKind, bool) {
        let (then, otherwise) = (self.scope(then), self.scope(otherwise));
        let completes = then.completes || otherwise.completes;
        let (then, otherwise) = (then.statements, otherwise.statements);
        let kind = if then.is_empty() && !otherwise.is_empty() {
            StatementKind::If { condition: self.negated(condition), then: otherwise, otherwise: then }
        } else {
            let mut test = self.value(condition);
            if matches!(condition.kind, ExprKind::Global(flag) if Some(flag) == self.program.unwinding) {
                test = c::Expr::call("SMELT_UNLIKELY", vec![test]);
            }
            StatementKind::If { condition: test, then, otherwise }
        };
        (kind, completes)
    }

    fn switch(&mut self, value: &Expr, cases: &[Case], otherwise: &Expr, span: Span) -> (StatementKind, bool) {
        let was_behind_switch = std::mem::replace(&mut self.body.innermost.is_behind_switch, true);
        let threading = self.body.innermost.threading.clone().filter(|_| !was_behind_switch);
        let mut translated = Vec::new();
        let mut completes = false;
        let arms = cases.iter().filter(|case| !case.keys.is_empty()).map(|case| (Some(case), &case.body));
        for (case, arm) in arms.chain([(None, otherwise)]) {
            let (keys, threaded) = (case.map_or(&[][..], |case| &case.keys), threading.as_ref().zip(case));
            let mut body = Sequence::new();
            threaded.iter().for_each(|(threading, case)| body.add(threading.target(case)));
            self.contents(arm, &mut body);
            completes |= body.completes;
            if keys.is_empty() && body.statements.is_empty() && !translated.is_empty() {
                continue;
            }
            if body.completes {
                threaded.iter().for_each(|(threading, _)| body.add(StatementKind::Expr(threading.next.clone())));
                body.add(StatementKind::Break);
            }
            let key =
                |&key: &i64| match self.c_file().and_then(|file| file.key_names.get(&(span.file.0, span.start, key))) {
                    Some(name) => c::Expr::Atom(name.clone()),
                    None => self.operand(&Expr::integer(key, value.ty, value.span)),
                };
            let keys = keys.iter().map(key).collect();
            translated.push(c::Case { keys, body: body.statements });
        }
        self.body.innermost.is_behind_switch = was_behind_switch;
        let mut selector = self.value(value);
        // Where a widening cast was left out, compilers would hold the keys to the narrower type.
        if may_be_narrower(value) && !matches!(&selector, c::Expr::Cast(to, _) if *to == self.ty(value.ty)) {
            selector = selector.cast(self.ty(value.ty));
        }
        (StatementKind::Switch { value: selector, cases: translated }, completes)
    }

    fn leave_loop(&mut self) -> StatementKind {
        self.body.innermost.breaks = true;
        if !self.body.innermost.is_behind_switch {
            return StatementKind::Break;
        }
        let exit = self.body.innermost.exit.take().unwrap_or_else(|| self.body.new_label("done"));
        self.body.innermost.exit = Some(exit.clone());
        StatementKind::Goto(exit)
    }

    /// The declarations and the loop, if a block is no more than what one `for` can hold.
    fn counted_loop<'e>(&self, parts: &'e [Expr]) -> Option<(&'e [Expr], &'e Loop)> {
        let (Expr { kind: ExprKind::Loop(repeated), .. }, variables) = parts.split_last()? else { return None };
        let mut types = variables.iter().map(|variable| match variable.kind {
            ExprKind::Let { local: id, .. } => {
                let Local { ty, qualifiers, .. } = self.body.local(id);
                let is_plain = *qualifiers == Qualifiers::default() && !self.program.types.is_aggregate(*ty);
                let survey = &self.body.survey;
                (is_plain && survey.read.contains(&id) && !survey.entered.contains(&id)).then_some(*ty)
            }
            _ => None,
        });
        let ty = types.next()??;
        let is_scalar = self.program.types.scalar(ty).is_some();
        let has_step = !matches!(&repeated.step.kind, ExprKind::Block(steps) if steps.is_empty());
        let fits = repeated.tests_first && has_step && variables.len() <= 2;
        (fits && types.all(|other| is_scalar && other == Some(ty))).then_some((variables, repeated))
    }

    /// A condition with checks in it has become the start of the body, and goes back here. Then the rest of the body
    /// is answered too.
    fn loop_condition<'e>(&mut self, parts: &'e Loop) -> (Option<c::Expr>, Option<&'e [Expr]>) {
        if parts.condition.as_constant() != Some(&Constant::boolean(true)) {
            return (Some(self.value(&parts.condition)), None);
        }
        let ExprKind::Block(body) = &parts.body.kind else { return (None, None) };
        let checks: Vec<(&Expr, &Expr)> =
            body.iter().map_while(guard).take_while(|(_, then)| self.is_failure(then)).collect();
        let exit = body.get(checks.len()).and_then(guard).filter(|(_, then)| matches!(then.kind, ExprKind::Break(_)));
        let Some((is_over, _)) = exit.filter(|_| parts.tests_first) else { return (None, None) };
        let mut terms = Vec::new();
        for (has_failed, failure) in &checks {
            let mut arguments = vec![self.negated(has_failed)];
            if let c::Expr::Call(_, position_and_message) = self.value(failure) {
                arguments.extend(position_and_message);
            }
            terms.push(self.requirement(arguments));
        }
        terms.push(self.negated(is_over));
        (terms.into_iter().reduce(|all, term| all.binary("&&", term)), Some(&body[checks.len() + 1..]))
    }

    fn is_failure(&self, expr: &Expr) -> bool {
        let ExprKind::Call { function, arguments } = &expr.kind else { return false };
        &*self.program.functions[*function].name == "smelt_fail" && !arguments.iter().any(has_effects)
    }

    fn repetition(&mut self, variables: &[Expr], parts: &Loop, span: Span, out: &mut Sequence) {
        let mut declared = Vec::new();
        for variable in variables {
            if let ExprKind::Let { local, value } = &variable.kind {
                let value = self.converted(value, self.body.local(*local).ty);
                declared.push(self.local_variable(*local).holding(value));
            }
        }
        let (condition, rest) = self.loop_condition(parts);
        let is_endless = condition.is_none();
        let (threading, table) = self.threading(parts).unzip();
        table.into_iter().for_each(|table| out.add(table));
        let outer = std::mem::replace(&mut self.body.innermost, Enclosing { threading, ..Enclosing::default() });
        let mut body = Sequence::new();
        match rest {
            Some(rest) => rest.iter().for_each(|statement| self.statement(statement, &mut body)),
            None => self.contents(&parts.body, &mut body),
        }
        let own = std::mem::replace(&mut self.body.innermost, outer);
        let kind = match (condition, self.effects(&parts.step)) {
            (Some(mut condition), step) if !parts.tests_first => {
                match step {
                    Some(step) if own.continues => condition = step.binary(",", condition),
                    Some(step) => body.add(StatementKind::Expr(step)),
                    None => {}
                }
                StatementKind::DoWhile { body: body.statements, condition }
            }
            (condition, step) => StatementKind::For { variables: declared, condition, step, body: body.statements },
        };
        self.emit(kind, span, out);
        own.exit.into_iter().for_each(|exit| out.add(StatementKind::Label(exit)));
        out.completes = !is_endless || own.breaks;
    }
}
