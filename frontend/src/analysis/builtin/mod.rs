//! What is built in for speed, or because no library could say it: the forms that names stand for, and the messages
//! that static types answer. A user's definition hides either.

mod control;
mod internal;
mod loops;
mod low_level;
mod memory;
mod numbers;
mod objects;
mod print;
mod types;

pub(super) use low_level::OpenEscape;

use super::classes::Member;
use super::errors::count_of;
use super::names::variables::Variable;
use super::prelude::*;

type Handler = fn(&mut Compiler, &Send) -> Outcome<Expr>;

/// The result of a built-in message, or the receiver back if there is no such message.
pub(super) type Answer = Outcome<Result<Expr, Expr>>;

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// A word that starts a declaration.
    Declaration,
    /// It is called with syntax: with so many arguments, or with any number.
    Call(Handler, Option<usize>),
    Primitive(Primitive),
    /// Its value depends on where it stands.
    Context(fn(&mut Compiler, Span) -> Outcome<Expr>),
    TemplateResult,
}

/// A keyword form takes an argument for each keyword.
const KEYWORD_FORMS: &[(&[&str], Handler)] = &[
    (&["if:then:", "if:then:else:"], Compiler::analyze_if),
    (&["switch:withCases:"], Compiler::analyze_switch),
    (&["return:"], Compiler::analyze_return),
    (&["while:do:", "while:do:continueWith:", "do:while:", "do:while:continueWith:"], Compiler::analyze_while),
    (
        &["let:with:", "let:type:with:", "let:mutableWith:", "let:type:mutableWith:", "public:with:"],
        Compiler::analyze_let,
    ),
    (&["for:in:do:"], Compiler::analyze_for),
    (&["macroLet:with:"], Compiler::analyze_macro_let),
    (&["loadSourceNamed:", "loadPackageNamed:"], Compiler::analyze_load),
    (&["__try:onUnwind:"], Compiler::analyze_try),
    (&["__elements:", "__weakElements:"], Compiler::declare_elements),
];

const CALLED_FORMS: &[(&str, Option<usize>, Handler)] = &[
    ("break", Some(0), Compiler::analyze_jump),
    ("continue", Some(0), Compiler::analyze_jump),
    ("unreachable", Some(0), Compiler::analyze_unreachable),
    ("memoryFence", Some(0), Compiler::analyze_fence),
    ("print", None, Compiler::analyze_print),
    ("printLine", None, Compiler::analyze_print),
    ("printError", None, Compiler::analyze_print),
    ("__fail", Some(2), Compiler::analyze_fail),
    ("__address", Some(1), Compiler::analyze_raw_address),
    ("__intern", Some(1), Compiler::analyze_intern),
    ("__operate", None, Compiler::analyze_operation),
    ("__convertNumber", Some(2), Compiler::analyze_conversion),
    ("__slot", None, Compiler::analyze_slot),
    ("__escape", Some(2), Compiler::analyze_escape),
    ("__leave", Some(2), Compiler::analyze_leave),
    ("__compiler", None, Compiler::analyze_service),
];

impl Compiler {
    pub(super) fn bind_built_ins(&mut self) {
        let own = self.environments.file(true);
        debug_assert!(own == self.environments.compilers_own());
        let mut bindings: Vec<(Name, Binding)> = Vec::new();
        for ty in self.program.types.table.ids().filter(|&ty| ty != TypeId::C_STRING) {
            let name = self.type_name(ty);
            self.classes.info_mut(ty).standard_name = Some(self.intern(&name));
            let above = self.program.types[ty].supertype.filter(|_| ty != self.classes.index);
            above.into_iter().for_each(|above| self.classes.info_mut(above).subtypes.push(ty));
            bindings.push((name, Binding::Type(ty)));
        }
        let mut bind = |name: &str, binding| bindings.push((name.into(), binding));
        for primitive in smelt_tast::PRIMITIVES {
            bind(&format!("__{}", primitive.name), Binding::Form(Form::Primitive(primitive.primitive)));
        }
        let (size, offset) = (self.program.target.size_type(), self.program.target.offset_type());
        let aliases = [
            ("Size", size),
            ("UIntPointer", size),
            ("Bitflags", size),
            ("IntPointer", offset),
            ("Class", self.classes.type_class),
        ];
        aliases.into_iter().for_each(|(name, ty)| bind(name, Binding::Type(ty)));
        let nowhere = Span::NONE;
        let constants = [
            ("nil", self.nil(nowhere)),
            ("void", Expr::void(nowhere)),
            ("true", Expr::boolean(true, nowhere)),
            ("false", Expr::boolean(false, nowhere)),
        ];
        constants.into_iter().for_each(|(name, value)| bind(name, Binding::Value(value)));
        super::declaration::starting_words().for_each(|word| bind(word, Binding::Form(Form::Declaration)));
        for &(names, handler) in KEYWORD_FORMS {
            names
                .iter()
                .for_each(|name| bind(name, Binding::Form(Form::Call(handler, Some(name.matches(':').count())))));
        }
        CALLED_FORMS.iter().for_each(|&(name, count, handler)| bind(name, Binding::Form(Form::Call(handler, count))));
        bind("__SourceDirectory__", Binding::Form(Form::Context(Compiler::source_directory)));
        bind("__SourceName__", Binding::Form(Form::Context(Compiler::source_base_name)));
        bind("__OwnerProgramEntity__", Binding::Form(Form::Context(Compiler::global_namespace)));
        for (name, binding) in bindings {
            let symbol = self.intern(&name);
            self.environments.built_in.insert(symbol, binding);
        }
        let (owner, marks) = (self.classes.type_class, self.environments.marks(Scopes::NONE));
        for (index, facet) in (0..).zip(super::meta::TYPE_FACETS) {
            let name = self.intern(facet);
            let member = Member {
                name,
                marks,
                span: nowhere,
                owner,
                index,
                ty: TypeId::ANY,
                bits: None,
                hidden: true,
                initializer: None,
            };
            self.classes.info_mut(owner).members.push(member);
        }
    }

    pub(super) fn apply_form(&mut self, form: Form, call: &Send) -> Outcome<Expr> {
        match form {
            Form::Call(_, Some(count)) if count != call.arguments.len() => {
                let wanted = count_of(count, "argument");
                self.fail(call.span, format!("`{}` takes {wanted}, but gets {}", call.name, call.arguments.len()))
            }
            Form::Call(handler, _) => handler(self, call),
            Form::Primitive(primitive) => self.analyze_primitive(primitive, call),
            _ => self.fail(call.span, format!("`{}` cannot be called", call.name)),
        }
    }

    pub(super) fn form_as_value(&mut self, form: Form, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        let Binder { symbol, span, .. } = self.binder(node)?;
        let name = self.name(symbol);
        match form {
            Form::Context(value) => value(self, span),
            Form::Declaration => self.analyze_declaration(node, env, expected),
            Form::Call(..) if name.starts_with("print") => {
                let function = self.standard_function(&format!("__{name}Function"))?;
                Ok(self.function_value(function, span))
            }
            Form::Call(_, Some(0)) => {
                self.fail_with_help(span, format!("`{name}` does nothing by itself"), format!("write `{name}()`"))
            }
            _ => self.fail(span, format!("`{name}` is a macro: it can be called, but has no value")),
        }
    }

    fn source_directory(&mut self, span: Span) -> Outcome<Expr> {
        self.string(&self.directory_of(span.file).join("").to_string_lossy(), span)
    }

    fn source_base_name(&mut self, span: Span) -> Outcome<Expr> {
        let name = self.program.sources.files[span.file].base_name().to_owned();
        self.string(&name, span)
    }

    fn global_namespace(&mut self, span: Span) -> Outcome<Expr> {
        if self.classes.global_namespace.is_none() {
            self.classes.global_namespace = Some(self.new_namespace(None, span)?);
        }
        Ok(Expr { span, ..self.classes.global_namespace.clone().expect("it was just made") })
    }

    /// The name in `let: #x with: v`, which may be computed.
    fn declared_name(&mut self, node: NodeId, env: Env) -> Outcome<Binder> {
        let written = self.ast[self.as_written(node)];
        let is_name = match written.kind {
            NodeKind::Identifier(symbol) => {
                written.scopes != Scopes::NONE && self.lookup(env, symbol, written.scopes)?.is_none()
            }
            kind => matches!(kind, NodeKind::Literal(Literal::Symbol(_))),
        };
        if is_name {
            return self.binder(node);
        }
        let value = self.evaluate_boxed(node, env)?;
        match self.as_symbol(&value) {
            Some(symbol) => Ok(Binder { symbol, scopes: Scopes::NONE, span: written.span }),
            None => self.fail(written.span, "expected a symbol, the name to define"),
        }
    }

    fn analyze_let(&mut self, call: &Send) -> Outcome<Expr> {
        if let Some(node) = call.node.filter(|_| &*call.name == "public:with:" && !self.is_eager()) {
            let needed = self.variables_mentioned(node, call.env)?;
            return self.evaluate_when_run(node, call.env, needed);
        }
        let name = self.declared_name(call.arguments[0], call.env)?;
        let flags = match &*call.name {
            "public:with:" => Flags::PUBLIC,
            other if other.contains("mutable") => Flags::MUTABLE,
            _ => Flags::NONE,
        };
        let ty = Some(call.arguments[1]).filter(|_| call.arguments.len() == 3);
        let variable =
            Variable { name, flags, is_global: false, ty, alignment: 0, value: call.arguments.last().copied() };
        self.define_variable(&variable, call.env, call.expected)
    }

    fn analyze_macro_let(&mut self, call: &Send) -> Outcome<Expr> {
        let name = self.declared_name(call.arguments[0], call.env)?;
        self.bind(call.env, name, Binding::Syntax(call.arguments[1]))?;
        Ok(Expr::void(call.span))
    }

    fn analyze_load(&mut self, call: &Send) -> Outcome<Expr> {
        if !self.is_eager() {
            let needed = self.variables_mentioned(call.arguments[0], call.env)?;
            return self.evaluate_when_run(call.node.expect("a form is called by name"), call.env, needed);
        }
        let name = self.evaluate_boxed(call.arguments[0], call.env)?;
        let Some(name) = self.as_text(&name) else {
            return self.fail(call.span, "expected a string, the name to load");
        };
        if &*call.name == "loadSourceNamed:" {
            self.load_relative(&name, call.span)?;
        } else {
            self.load_package(&name, call.span)?;
        }
        Ok(Expr::void(call.span))
    }

    /// The sends whose receiver is syntax rather than a value.
    pub(super) fn send_to_syntax(&mut self, receiver: NodeId, send: &Send) -> Outcome<Option<Expr>> {
        let node = self.ast[receiver];
        match (&*send.name, node.kind) {
            ("=>", NodeKind::Array(parameters)) => self.analyze_function_type(&self.nodes(parameters), send).map(Some),
            ("macroDo:", _) => self.unroll(receiver, send).map(Some),
            ("asLiteralCString", NodeKind::Literal(Literal::String(text))) => {
                Ok(Some(self.c_string(&self.ast.texts[text], node.span)))
            }
            (":=", NodeKind::Send { receiver: base, selector, arguments })
                if self.is_selector(selector, "[]:") && arguments.len() == 1 =>
            {
                let subscript = self.new_send(
                    self.ast.symbol(selector).expect("a symbol"),
                    self.nodes(arguments),
                    send.env,
                    node.span,
                );
                self.assign_subscript(base, subscript, send).map(Some)
            }
            ("new", NodeKind::Send { selector, .. }) if !self.is_eager() && self.is_selector(selector, "[]:") => {
                let class = self.analyze(receiver, send.env, None)?;
                if matches!(class.kind, ExprKind::Call { .. }) && class.ty == self.classes.type_class {
                    return self.fail_with_help(
                        node.span,
                        "a fixed array's length must be a constant",
                        "`Vector(T) new: n` takes any length",
                    );
                }
                self.send(class, send.clone()).map(Some)
            }
            (":=", NodeKind::Identifier(symbol)) => match self.lookup(send.env, symbol, node.scopes)? {
                Some(Binding::Member(member)) if member.bits.is_some() => {
                    let owner = self.receiver_with(&member, send.env, node.span)?;
                    let written = self.write_member(owner.clone(), &member, send)?;
                    if send.expected == Some(TypeId::VOID) {
                        return Ok(Some(written));
                    }
                    Ok(Some(super::names::frame::after(vec![written], self.read_member(owner, &member, send.span)?)))
                }
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// `a[i] := v`. A dynamic send cannot answer a place, so an `AnyValue` gets `at:put:`.
    fn assign_subscript(&mut self, base: NodeId, subscript: Send, assignment: &Send) -> Outcome<Expr> {
        let value = self.analyze(base, subscript.env, None)?;
        if super::expression::coercion::is_dynamic(value.ty) {
            let arguments = [&subscript.arguments[..], &assignment.arguments].concat();
            return self.send_dynamically(value, "at:put:", &arguments, assignment.env, assignment.span);
        }
        let place = self.send(value, Send { receiver_node: Some(base), ..subscript })?;
        self.send(place, assignment.clone())
    }

    pub(super) fn send_built_in(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        if self.referent(receiver.ty).is_some() {
            return self.send_to_member_pointer(receiver, send);
        }
        let specific = match self.program.types[receiver.ty].kind {
            _ if send.above.is_some() && self.constant_type(&receiver).is_none() => return Ok(Err(receiver)),
            _ if send.above.is_some() => Err(receiver),
            TypeKind::Boolean => self.send_to_boolean(receiver, send)?,
            TypeKind::Integer { .. } | TypeKind::Character { .. } | TypeKind::Float { .. } => {
                self.send_to_number(receiver, send)?
            }
            TypeKind::Enum { .. } => self.send_to_enum(receiver, send)?,
            TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_) => self.send_to_pointer(receiver, send)?,
            TypeKind::Array { .. } => self.send_to_fixed_array(receiver, send)?,
            TypeKind::Function(_) => self.send_to_function(receiver, send)?,
            _ if receiver.ty == TypeId::INTEGER => self.send_to_integer(receiver, send)?,
            _ => match self.constant_type(&receiver) {
                Some(ty) => self.send_to_type(ty, send)?.ok_or(receiver),
                None if self.namespace_prefix(&receiver).is_some()
                    && !["definition:", "extend:"].contains(&&*send.name) =>
                {
                    self.send_to_namespace(&receiver, send)?.ok_or(receiver)
                }
                None => Err(receiver),
            },
        };
        specific.map_or_else(|receiver| self.send_to_anything(receiver, send), |result| Ok(Ok(result)))
    }

    /// For suggestions: the built-in selectors that no method of the library mirrors.
    pub(super) fn built_in_selectors(&self, receiver: &Expr) -> Vec<Name> {
        let ty = self.constant_type(receiver);
        let specific: &[&str] = match self.program.types[receiver.ty].kind {
            TypeKind::Boolean => &["ifTrue:", "ifFalse:", "ifTrue:ifFalse:", "ifFalse:ifTrue:"],
            TypeKind::Pointer { .. } => &[
                "load",
                "store:",
                "reinterpretCastTo:",
                "unalignedLoad",
                "unalignedStore:",
                "atomicLoad",
                "atomicStore:",
            ],
            TypeKind::Array { .. } => &["at:", "at:put:", "size"],
            _ if ty.is_some() => &["pointer", "const", "volatile", "aligned:", "definition:", "extend:"],
            _ => &[],
        };
        let common =
            ["ifNil:", "ifNotNil:", "ifNil:ifNotNil:", "ifNotNil:ifNil:", "downCastTo:", "bitCastTo:", "address"];
        let members = ty.map_or(&[][..], |ty| self.enum_members(ty)).iter().map(|(name, _)| name.clone());
        specific.iter().chain(&common).map(|&name| name.into()).chain(members).collect()
    }
}
