//! Declarations. They have no syntax of their own: `let x => T := v` is a chain of messages to `let`.

mod attributes;
mod c;
mod chain;
mod fields;
pub(super) mod flags;
mod types;

use super::errors::count_of;
use super::functions::{Header, Parameter};
use super::methods::{Source, arity};
use super::names::environment::Owner;
use super::names::variables::Variable;
use super::prelude::*;
use std::rc::Rc;

/// One message of a chain. A call is the message `()`.
pub(super) struct Step {
    pub name: Name,
    pub selector: Binder,
    pub arguments: Vec<NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Let,
    Global,
    Function,
    Method,
    Field,
    Class,
    Struct,
    Union,
    Enum,
    Namespace,
}

const KINDS: [(&str, Kind, Flags); 12] = [
    ("let", Kind::Let, Flags::NONE),
    ("global", Kind::Global, Flags::NONE),
    ("threadLocal", Kind::Global, Flags::THREAD_LOCAL),
    ("function", Kind::Function, Flags::NONE),
    ("template", Kind::Function, Flags::TEMPLATE),
    ("method", Kind::Method, Flags::NONE),
    ("field", Kind::Field, Flags::NONE),
    ("class", Kind::Class, Flags::NONE),
    ("struct", Kind::Struct, Flags::NONE),
    ("union", Kind::Union, Flags::NONE),
    ("enum", Kind::Enum, Flags::NONE),
    ("namespace", Kind::Namespace, Flags::NONE),
];

/// Accepted for the sake of programs written for the reference. They change nothing.
const IDLE_FLAGS: [&str; 13] = [
    "static",
    "nogc",
    "withoutSourceDebugging",
    "external",
    "dllImport",
    "dllExport",
    "cdecl",
    "stdcall",
    "apicall",
    "thiscall",
    "coldcc",
    "hotcc",
    "noThrow",
];

/// The words that can start a declaration.
pub(super) fn starting_words() -> impl Iterator<Item = &'static str> {
    let flags = Flags::WORDS
        .iter()
        .map(|(word, _)| *word)
        .filter(|word| !["mutable", "packed", "fallback", "interrupt"].contains(word));
    KINDS.iter().map(|(word, ..)| *word).chain(flags).chain(["static"])
}

pub fn starts_declaration(word: &str) -> bool {
    starting_words().any(|each| each == word)
}

fn flag_named(word: &str) -> Option<Flags> {
    let flag = Flags::WORDS.iter().find(|(each, _)| *each == word).map(|(_, flag)| *flag);
    flag.or(IDLE_FLAGS.contains(&word).then_some(Flags::NONE))
}

impl Kind {
    fn word(self) -> &'static str {
        KINDS.iter().find(|(_, kind, _)| *kind == self).map_or("", |(word, ..)| word)
    }

    fn clauses(self) -> &'static [&'static str] {
        match self {
            Kind::Let => &["=>", "type:", "aligned:", ":="],
            Kind::Global => &["=>", "type:", "aligned:", "section:", "attribute:", ":="],
            Kind::Field => &["=>", "type:", "aligned:", "bits:", ":="],
            Kind::Function => &["=>", "c:", "header:", "section:", "attribute:", ":="],
            Kind::Method => &["=>", "c:", "header:", ":="],
            Kind::Class => &["superclass:", "supertype:", "classSlots:", "slots:", "definition:"],
            Kind::Struct => &["supertype:", "superclass:", "c:", "header:", "size:", "definition:"],
            Kind::Union | Kind::Namespace => &["definition:"],
            Kind::Enum => &["valueType:", "values:", "definition:"],
        }
    }

    fn flags(self) -> Flags {
        let visibility = Flags::PUBLIC | Flags::PRIVATE | Flags::PROTECTED;
        let code =
            Flags::PURE | Flags::EAGER | Flags::INLINE | Flags::ALWAYS_INLINE | Flags::NEVER_INLINE | Flags::MACRO;
        let dispatch = Flags::VIRTUAL | Flags::ABSTRACT | Flags::OVERRIDE | Flags::FINAL;
        visibility
            | match self {
                Kind::Let => Flags::MUTABLE,
                Kind::Global => Flags::MUTABLE | Flags::THREAD_LOCAL | Flags::EXTERN_C,
                Kind::Field => Flags::MUTABLE | Flags::READ_ONLY | Flags::MIRRORED,
                Kind::Function => code | Flags::EXTERN_C | Flags::TEMPLATE | Flags::INTERRUPT,
                Kind::Method => code | dispatch | Flags::GENERIC | Flags::FALLBACK,
                Kind::Class => Flags::ABSTRACT | Flags::FINAL,
                Kind::Struct | Kind::Union => Flags::PACKED | Flags::FINAL | Flags::EXTERN_C,
                Kind::Enum | Kind::Namespace => Flags::NONE,
            }
    }
}

pub(super) struct Declaration {
    kind: Kind,
    flags: Flags,
    /// For a method, its selector. Only a function may have none.
    name: Option<Binder>,
    parameters: Vec<NodeId>,
    clauses: Vec<(Name, NodeId)>,
    span: Span,
}

impl Declaration {
    fn clause(&self, keyword: &str) -> Option<NodeId> {
        self.clauses.iter().find(|(each, _)| **each == *keyword).map(|(_, argument)| *argument)
    }

    fn name(&self) -> Binder {
        self.name.expect("only a function may have no name")
    }

    fn ty(&self) -> Option<NodeId> {
        self.clause("=>").or(self.clause("type:"))
    }
}

impl Compiler {
    pub(super) fn analyze_declaration(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        let mut declaration = self.read_declaration(node, env)?;
        if let Some(name) = declaration.name {
            self.read_attributes(&mut declaration, env)
                .inspect_err(|_| self.bind_broken(env, name, declaration.flags))?;
        }
        let Declaration { kind, flags, name, span, .. } = declaration;
        let declared = match kind {
            Kind::Let | Kind::Global => {
                let alignment =
                    declaration.clause("aligned:").map(|node| self.analyze_alignment(node, env)).transpose()?;
                let (ty, value, is_global) = (declaration.ty(), declaration.clause(":="), kind == Kind::Global);
                let variable = Variable {
                    name: declaration.name(),
                    flags,
                    is_global,
                    ty,
                    alignment: alignment.unwrap_or(0),
                    value,
                };
                return self.define_variable(&variable, env, expected);
            }
            Kind::Method => return self.declare_method(&declaration, env).map(|()| Expr::void(span)),
            Kind::Field => return self.declare_field(&declaration, env).map(|()| Expr::void(span)),
            Kind::Function => {
                self.read_header(&declaration).and_then(|header| self.define_function(name, header, env, expected))
            }
            _ if self.is_eager() => self.declare_type(&declaration, env),
            _ => self.declare_type_in_function(node, &declaration, env),
        };
        declared.inspect_err(|_| name.into_iter().for_each(|name| self.bind_broken(env, name, flags)))
    }

    fn read_header(&mut self, declaration: &Declaration) -> Outcome<Header> {
        let Declaration { flags, span, .. } = *declaration;
        let mut nodes = &declaration.parameters[..];
        let is_ellipsis = |node: NodeId| self.is_identifier(node, "...");
        let variadic = nodes.split_off_last().is_some_and(|&last| is_ellipsis(last));
        let nodes = if variadic { nodes } else { &declaration.parameters };
        if variadic && nodes.is_empty() {
            return self.fail(span, "`...` needs a parameter before it");
        }
        let parameters = nodes.iter().map(|&node| self.read_parameter(node)).collect::<Outcome<_>>()?;
        let name = declaration.name.map_or_else(|| "closure".into(), |name| self.name(name.symbol));
        let span = declaration.name.map_or(span, |name| name.span);
        Ok(Header {
            name,
            span,
            flags,
            parameters,
            variadic,
            result: declaration.clause("=>"),
            body: self.read_body(declaration, variadic)?,
        })
    }

    fn read_method_header(&mut self, declaration: &Declaration) -> Outcome<Header> {
        let header = self.read_header(declaration)?;
        let wanted = arity(&header.name);
        if header.parameters.len() != wanted && !header.flags.any(Flags::MACRO) {
            return self
                .fail(header.span, format!("a method `{}` must have {}", header.name, count_of(wanted, "parameter")));
        }
        Ok(header)
    }

    /// `name`, or `name: Type`.
    fn read_parameter(&mut self, node: NodeId) -> Outcome<Parameter> {
        let span = self.ast[node].span;
        match self.ast[node].kind {
            NodeKind::Apply { callee, arguments, keyword: true } if arguments.len() == 1 => {
                let keyword = self.binder(callee)?;
                let symbol = self.intern(self.name(keyword.symbol).trim_end_matches(':'));
                Ok(Parameter { name: Binder { symbol, ..keyword }, ty: Some(self.ast.list(arguments)[0]) })
            }
            NodeKind::Identifier(_) | NodeKind::Literal(Literal::Symbol(_)) | NodeKind::Embedded(_) => {
                Ok(Parameter { name: self.binder(node)?, ty: None })
            }
            NodeKind::Send { selector, .. } if self.is_selector(selector, "=>") => self.fail_with_help(
                span,
                "expected a parameter",
                "after a parameter, write the result's arrow as `::=>`",
            ),
            NodeKind::Apply { keyword: true, .. } => {
                self.fail_with_help(span, "expected one parameter", "is a comma missing?")
            }
            _ => self.fail(span, "expected a parameter, as `name` or `name: Type`"),
        }
    }

    /// The type whose `definition:` a method or field stands in.
    fn enclosing_type(&mut self, declaration: &Declaration, env: Env) -> Outcome<TypeId> {
        match self.environments.table[env].owner {
            Owner::Type(ty) if self.is_eager() => Ok(ty),
            _ => {
                let message =
                    format!("a `{}` can stand only in a type's `definition:` or `extend:`", declaration.kind.word());
                self.fail(declaration.span, message)
            }
        }
    }

    fn declare_method(&mut self, declaration: &Declaration, env: Env) -> Outcome<()> {
        let owner = self.enclosing_type(declaration, env)?;
        let header = self.read_method_header(declaration).inspect_err(|_| self.errors.skipped_code = true)?;
        if header.body.is_none() && !header.flags.any(Flags::ABSTRACT) {
            self.report(
                Diagnostic::error(header.span, "this method has no body")
                    .help("add `:=` and a body, or make it `abstract`"),
            );
        }
        let source = Source::Written { header: Rc::new(header), env, origin: self.errors.origin.clone() };
        self.define_method(owner, declaration.name(), declaration.flags, source, self.is_library(env))
    }

    /// Whether a top-level statement does nothing but declare, so that it is safe to run after an error.
    pub(super) fn only_declares(&mut self, statement: NodeId, env: Env) -> Outcome<bool> {
        let is_word = |this: &Self, symbol, words: &[&str]| words.contains(&&*this.name(symbol));
        Ok(match self.ast[statement].kind {
            NodeKind::Send { selector, .. }
                if self.ast.symbol(selector).is_some_and(|it| is_word(self, it, &["definition:", "extend:"])) =>
            {
                true
            }
            NodeKind::Apply { callee, keyword: true, .. } => {
                matches!(self.ast[callee].kind, NodeKind::Identifier(it) if is_word(self, it, &["public:with:", "loadSourceNamed:", "loadPackageNamed:"]))
            }
            _ => match self.head_binding(statement, env)? {
                Some(Binding::Value(head)) => self.is_metabuilder(&head),
                head => matches!(head, Some(Binding::Form(super::builtin::Form::Declaration))),
            },
        })
    }

    pub(super) fn is_printing(&self, statement: NodeId) -> bool {
        let NodeKind::Apply { callee, .. } = self.ast[statement].kind else { return false };
        matches!(self.ast[callee].kind, NodeKind::Identifier(name) if self.name(name).starts_with("print"))
    }
}
