//! Prints TAST for people, at any stage. The text is no stable interface, and cannot be read back.
//!
//! Invariant: it shows names and never ids, so that a change to the library leaves the text of the user's code alone.

use crate::{
    Constant, Expr, ExprKind, Function, FunctionId, LabelId, Linkage, LocalId, ObjectBody, Program, Scalar, Stage,
    TypeId,
};
use rustc_hash::FxHashMap;

pub fn functions(program: &Program, ids: &[FunctionId]) -> String {
    print(program, ids, false)
}

/// With [`Sources::line_mark`](crate::Sources::line_mark) before each statement.
pub fn located_functions(program: &Program, ids: &[FunctionId]) -> String {
    print(program, ids, true)
}

fn print(program: &Program, ids: &[FunctionId], marks_lines: bool) -> String {
    let printed = ids.iter().filter_map(|&id| {
        let function = &program.functions[id];
        let mark = if marks_lines { program.sources.line_mark(function.span) + "\n" } else { String::new() };
        Some(mark + &Printer { marks_lines, ..Printer::new(program, function) }.function(id, function.body.as_ref()?))
    });
    printed.collect::<Vec<_>>().join("\n")
}

/// One part of a function's body.
pub fn expression(program: &Program, function: &Function, expr: &Expr) -> String {
    let mut printer = Printer::new(program, function);
    printer.expr(expr);
    printer.out
}

struct Printer<'a> {
    program: &'a Program,
    function: &'a Function,
    out: String,
    indent: usize,
    marks_lines: bool,
    locals: FxHashMap<LocalId, String>,
    /// How many locals so far have each name.
    namesakes: FxHashMap<&'a str, usize>,
    labels: FxHashMap<LabelId, usize>,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, function: &'a Function) -> Self {
        let (out, locals, namesakes, labels) = Default::default();
        Printer { program, function, out, indent: 0, marks_lines: false, locals, namesakes, labels }
    }

    fn put(&mut self, text: impl AsRef<str>) {
        self.out.push_str(text.as_ref());
    }

    fn new_line(&mut self) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("    ", self.indent));
    }

    fn mark_line(&mut self, span: crate::Span) {
        if self.marks_lines {
            self.put(format!("\n{}", self.program.sources.line_mark(span)));
        }
    }

    fn type_name(&self, ty: TypeId) -> &'a str {
        &self.program.types[ty].name
    }

    fn function_name(&self, id: FunctionId) -> String {
        match self.program.functions.get(id) {
            Some(Function { owner: Some(owner), name, .. }) => format!("{}>>{name}", self.type_name(*owner)),
            Some(function) => function.name.to_string(),
            None => "?".into(),
        }
    }

    fn local(&mut self, local: LocalId) -> String {
        let name = self.function.locals.get(local).map_or("?", |declared| &declared.name);
        let spelling = self.locals.entry(local).or_insert_with(|| {
            let count = self.namesakes.entry(name).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 && !name.is_empty() { name.into() } else { format!("{name}%{count}") }
        });
        spelling.clone()
    }

    fn declaration(&mut self, local: LocalId) -> String {
        let Some(declared) = self.function.locals.get(local) else { return "?".into() };
        let mutable = if declared.mutable { "mutable " } else { "" };
        format!("{mutable}{}: {}", self.local(local), self.type_name(declared.ty))
    }

    fn names(&mut self, locals: &[LocalId], name: fn(&mut Self, LocalId) -> String) -> String {
        locals.iter().map(|&local| name(self, local)).collect::<Vec<_>>().join(", ")
    }

    fn label(&mut self, word: &str, label: LabelId) {
        let next = self.labels.len() + 1;
        let number = *self.labels.entry(label).or_insert(next);
        self.put(format!("{word} @{number}"));
    }

    fn function(mut self, id: FunctionId, body: &Expr) -> String {
        let function = self.function;
        let linkage = if function.linkage == Linkage::Export { "export " } else { "" };
        let parameters = self.names(&function.parameters, Self::declaration);
        self.put(format!(
            "{linkage}function {}({parameters}) => {} ",
            self.function_name(id),
            self.type_name(function.result)
        ));
        if !function.captures.is_empty() {
            let captures = self.names(&function.captures, Self::declaration);
            self.put(format!("captures({captures}) "));
        }
        self.braces(body);
        self.out + "\n"
    }

    fn braces(&mut self, expr: &Expr) {
        let parts = match &expr.kind {
            ExprKind::Block(parts) => parts,
            _ if is_nothing(expr) => &[][..],
            _ => std::slice::from_ref(expr),
        };
        self.put("{");
        self.indent += 1;
        for part in parts {
            self.mark_line(part.span);
            self.new_line();
            self.expr(part);
        }
        self.indent -= 1;
        if !parts.is_empty() {
            self.mark_line(crate::Span::NONE);
            self.new_line();
        }
        self.put("}");
    }

    fn clause(&mut self, word: &str, body: &Expr) {
        if !is_nothing(body) {
            self.put(format!(" {word} "));
            self.braces(body);
        }
    }

    fn call<'e>(&mut self, callee: impl AsRef<str>, arguments: impl IntoIterator<Item = &'e Expr>) {
        self.put(callee);
        self.put("(");
        for (index, argument) in arguments.into_iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            self.expr(argument);
        }
        self.put(")");
    }

    fn prefixed(&mut self, prefix: impl AsRef<str>, expr: &Expr) {
        self.put(prefix);
        self.expr(expr);
    }

    fn expr(&mut self, expr: &Expr) {
        let (program, ty) = (self.program, self.type_name(expr.ty));
        let check_mark = |checked: &bool| if *checked { "?" } else { "" };
        match &expr.kind {
            ExprKind::Constant(value) => self.put(self.constant(value, expr.ty)),
            ExprKind::Local(local) => {
                let name = self.local(*local);
                self.put(name);
            }
            ExprKind::Global(global) => {
                self.put(format!("::{}", program.globals.get(*global).map_or("?", |each| &each.name)))
            }
            ExprKind::Field { base, index, checked } => {
                let field = program.types.fields(base.ty).get(*index as usize).map_or("?", |field| &field.name);
                self.expr(base);
                self.put(format!("{}.{field}", check_mark(&(*checked && program.types.is_managed(base.ty)))));
            }
            ExprKind::Element { base, index, checked } => {
                self.expr(base);
                self.prefixed(format!("{}[", check_mark(checked)), index);
                self.put("]");
            }
            ExprKind::Deref(source) => self.call("deref", [&**source]),
            ExprKind::Let { local, value } => {
                let declaration = self.declaration(*local);
                self.prefixed(format!("let {declaration} = "), value);
            }
            ExprKind::Assign { place, value } => {
                self.expr(place);
                self.prefixed(" := ", value);
            }
            ExprKind::RefOf(place) => self.call("ref", [&**place]),
            ExprKind::AddressOf(place) => self.call("address", [&**place]),
            ExprKind::Call { function, arguments } => self.call(self.function_name(*function), arguments),
            ExprKind::Apply { callee, arguments, checked } => {
                self.call(format!("apply{}", check_mark(checked)), std::iter::once(&**callee).chain(arguments));
            }
            ExprKind::Send { message, arguments } => {
                self.call(
                    format!("send #{}", program.messages.get(*message).map_or("?", |each| &each.selector)),
                    arguments,
                );
            }
            ExprKind::Primitive { primitive, arguments } => match primitive.info().result {
                crate::Operand::Free => self.call(format!("{}<{ty}>", primitive.info().name), arguments),
                _ => self.call(primitive.info().name, arguments),
            },
            ExprKind::New { fields, length } => {
                self.call(format!("new {ty}"), fields);
                length.iter().for_each(|length| self.call(" length", [&**length]));
            }
            ExprKind::Closure { function, captures } => {
                let captures = self.names(captures, Self::local);
                self.put(format!("closure {}[{captures}]", self.function_name(*function)));
            }
            ExprKind::Box(value) => self.call("box", [&**value]),
            ExprKind::Unbox(value) => self.call(format!("unbox<{ty}>"), [&**value]),
            ExprKind::Cast(value) => self.call(format!("cast<{ty}>"), [&**value]),
            ExprKind::Narrow(value) => self.call(format!("narrow<{ty}>"), [&**value]),
            ExprKind::IsKindOf { value, ty } => self.call(format!("isKindOf<{}>", self.type_name(*ty)), [&**value]),
            ExprKind::Verbatim { text, .. } => self.put(format!("verbatim {text:?}")),
            ExprKind::CallUndeclared { name, arguments } => self.call(format!("C {name}"), arguments),
            ExprKind::COperator { primitive, arguments } => {
                self.call(format!("C {}", primitive.info().name), arguments)
            }
            _ => self.control(expr),
        }
    }

    fn control(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::If { condition, then, otherwise } => {
                self.prefixed("if ", condition);
                self.put(" ");
                self.braces(then);
                self.clause("else", otherwise);
            }
            ExprKind::Switch { value, cases, otherwise } => {
                self.prefixed("switch ", value);
                for case in cases {
                    self.new_line();
                    self.put(format!("case {:?} ", case.keys));
                    self.braces(&case.body);
                }
                self.clause("else", otherwise);
            }
            ExprKind::Loop(whole) => {
                self.label("loop", whole.label);
                self.prefixed(if whole.tests_first { " while " } else { " once, then while " }, &whole.condition);
                self.put(" ");
                self.braces(&whole.body);
                self.clause("step", &whole.step);
            }
            ExprKind::Break(label) => self.label("break", *label),
            ExprKind::Continue(label) => self.label("continue", *label),
            ExprKind::Label(label) => self.label("label", *label),
            ExprKind::Goto(label) => self.label("goto", *label),
            ExprKind::Escape { label, body } => {
                self.label("escape", *label);
                self.put(" ");
                self.braces(body);
            }
            ExprKind::Leave { label, value } => {
                self.label("leave", *label);
                self.prefixed(" with ", value);
            }
            ExprKind::Return(value) => self.prefixed("return ", value),
            ExprKind::Try { body, landing } => {
                self.put("try ");
                self.braces(body);
                self.clause("landing", landing);
            }
            ExprKind::Fail(check, message) => self.put(format!("fail {check:?} {message:?}")),
            ExprKind::Preprocessed { condition, then, otherwise } => {
                self.put(format!("#if {condition} "));
                self.braces(then);
                self.clause("else", otherwise);
            }
            _ => self.braces(expr),
        }
    }

    fn constant(&self, value: &Constant, ty: TypeId) -> String {
        let program = self.program;
        let (types, name) = (&program.types, self.type_name(ty));
        match value {
            Constant::Zero if ty == TypeId::VOID => "void".into(),
            Constant::Zero if types.is_aggregate(ty) => format!("{name}{{}}"),
            Constant::Zero => "nil".into(),
            Constant::Integer(number) => match types.scalar(ty) {
                Some(Scalar::Boolean) => (*number != 0).to_string(),
                Some(Scalar::Integer { bits, signed: true }) => format!("{number}i{bits}"),
                Some(Scalar::Integer { bits, signed: false }) => format!("{}u{bits}", *number as u64),
                _ => format!("<{name}>"),
            },
            Constant::Float(bits) => {
                format!("{:?}{}", f64::from_bits(*bits), if ty == TypeId::FLOAT32 { "f" } else { "" })
            }
            Constant::Aggregate(parts) => {
                let of_part = |index: usize| types.element(ty).or(types.fields(ty).get(index).map(|field| field.ty));
                let parts =
                    parts.iter().enumerate().map(|(index, part)| self.constant(part, of_part(index).unwrap_or(ty)));
                format!("{name}{{{}}}", parts.collect::<Vec<_>>().join(", "))
            }
            Constant::Bytes(bytes) => format!("{name}{{\"{}\"}}", bytes.escape_ascii()),
            Constant::Member(index, value) => match types.fields(ty).get(*index as usize) {
                Some(field) => format!("{name}{{{}: {}}}", field.name, self.constant(value, field.ty)),
                None => "?".into(),
            },
            Constant::Function(function) => format!("&{}", self.function_name(*function)),
            Constant::CString(bytes) => format!("c\"{}\"", bytes.escape_ascii()),
            Constant::Address(global, offset) => {
                format!("&::{}+{offset}", program.globals.get(*global).map_or("?", |global| &global.name))
            }
            Constant::Named(spelling) => format!("C {spelling}"),
            Constant::SmallInteger(number) => number.to_string(),
            Constant::Boxed(inner, value) => format!("box({})", self.constant(value, *inner)),
            Constant::Object(object) => match program.objects.get(*object).filter(|_| program.stage > Stage::Open) {
                Some(crate::Object {
                    body: ObjectBody::Instance { class, elements: Constant::Bytes(bytes), .. },
                    ..
                }) => {
                    format!("<{} \"{}\">", self.type_name(*class), bytes.escape_ascii())
                }
                _ => format!("<{name}>"),
            },
        }
    }
}

fn is_nothing(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Constant(_) => expr.ty == TypeId::VOID,
        ExprKind::Block(parts) => parts.is_empty(),
        _ => false,
    }
}
