//! Reads a method's pragmas. One that means nothing to translation is ignored.

use crate::Diagnostic;
use crate::slang::c::{Declared, redeclared};
use crate::slang::{Method, Translator, Value};
use crate::syntax::{Form, Message, NodeId, NodeKind};
use rustc_hash::FxHashMap;
use smelt_tast::{Name, Span, TypeId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inline {
    #[default]
    Unsaid,
    Yes,
    No,
    Always,
    Never,
}

#[derive(Clone, Debug)]
pub enum VariableType {
    Declared(Declared),
    /// A declaration that only its own text can make: `static`, `extern`, initialised, or beyond Smelt's reading.
    Verbatim(Name, Option<Declared>),
    /// It stands for a part of the unit, and is no argument.
    Implicit,
}

#[derive(Clone, Default)]
pub struct Pragmas<'a> {
    pub variables: FxHashMap<&'a str, VariableType>,
    pub result: Option<TypeId>,
    pub inline: Inline,
    pub is_export: bool,
    pub is_api: bool,
    pub is_static: Option<bool>,
    /// What follows the macro's name.
    pub macro_text: Option<&'a str>,
    /// A macro for the constant or the variable that the method answers.
    pub is_plain_macro: bool,
    pub localized: Vec<(&'a str, Span)>,
    pub shared_in_case: Option<&'a str>,
    pub expands_cases: bool,
}

/// Whether the options leave a method in.
pub enum Presence {
    Absent,
    Present,
    /// If this `#if` holds.
    Conditional(Name),
}

impl<'a> Translator<'a> {
    pub fn selector(&self, message: Message) -> &'a str {
        self.ast.symbols.name(message.selector)
    }

    pub fn name_of(&self, variable: NodeId) -> &'a str {
        self.ast.symbols.name(self.ast.variable(variable))
    }

    pub fn pragma_messages(&self, method: &Method) -> impl Iterator<Item = Message<'a>> + use<'a> {
        let ast = self.ast;
        ast.body(method.body).pragmas.iter().map(|&pragma| ast.message(pragma))
    }

    /// A string, a symbol, `true` or `false`.
    fn pragma_word(&self, node: NodeId) -> Option<&'a str> {
        match self.ast[node].kind {
            NodeKind::Identifier(_) => Some(self.name_of(node)),
            _ => self.ast.text(node),
        }
    }

    pub fn presence(&mut self, method: &Method) -> Presence {
        let mut conditions = Vec::new();
        for pragma in self.pragma_messages(method) {
            let (selector @ ("option:" | "notOption:"), &[option]) = (self.selector(pragma), pragma.arguments) else {
                continue;
            };
            let Some(name) = self.ast.text(option) else { continue };
            let value = self.unit.constants.get(name).map(|constant| &constant.value).or(self.unit.options.get(name));
            if self.unit.compile_time_names.contains(name) {
                conditions.push(format!("{}{name}", if selector == "option:" { "" } else { "!" }));
            } else if value.is_some_and(|value| *value != Value::Boolean(false)) != (selector == "option:") {
                return Presence::Absent;
            }
        }
        let condition = conditions.join(" && ");
        match () {
            _ if conditions.is_empty() => Presence::Present,
            _ if !self.simulates => Presence::Conditional(condition.into()),
            _ if self.evaluate_condition(&condition) == Some(true) => Presence::Present,
            _ => Presence::Absent,
        }
    }

    /// The declarations of a method's arguments, temporaries and blocks' variables, in order.
    pub fn declared_variables(&self, method: &Method) -> Vec<NodeId> {
        let mut found = method.parameters.clone();
        let mut pending = vec![method.body];
        while let Some(node) = pending.pop() {
            match self.ast[node].kind {
                NodeKind::Parameter { .. } => found.push(node),
                NodeKind::Sequence { .. } => {
                    let body = self.ast.body(node);
                    found.extend(body.temporaries);
                    pending.extend(body.statements.iter().rev());
                }
                _ => pending.extend(self.ast.children(node).into_iter().rev()),
            }
        }
        found
    }

    pub fn read_pragmas(&mut self, method: &'a Method, variables: &[NodeId]) -> Pragmas<'a> {
        let mut pragmas = Pragmas::default();
        for pragma in self.pragma_messages(method) {
            let selector = self.selector(pragma);
            let words: Vec<&str> = pragma.arguments.iter().map_while(|&node| self.pragma_word(node)).collect();
            match (selector, &words[..]) {
                ("var:type:" | "var:declareC:", &[name, text]) => {
                    self.check_names_variable(method, variables, name, self.ast[pragma.arguments[0]].span);
                    let ty =
                        self.variable_type(text, selector == "var:declareC:", name, self.ast[pragma.arguments[1]].span);
                    pragmas.variables.insert(name, ty);
                }
                ("returnTypeC:", [text]) => pragmas.result = Some(self.result_type(text)),
                ("inline:", ["true"]) => pragmas.inline = Inline::Yes,
                ("inline:", ["false"]) => pragmas.inline = Inline::No,
                ("inline:", ["always"]) => pragmas.inline = Inline::Always,
                ("inline:", ["never"]) => pragmas.inline = Inline::Never,
                ("export:", &[word @ ("true" | "false")]) => pragmas.is_export = word == "true",
                ("static:", &[word @ ("true" | "false")]) => pragmas.is_static = Some(word == "true"),
                ("api" | "api:", _) => pragmas.is_api = true,
                ("cmacro", _) => pragmas.is_plain_macro = true,
                ("cmacro:", [text]) => pragmas.macro_text = Some(text),
                ("localizedVariable:", [name]) => pragmas.localized.push((name, self.ast[pragma.arguments[0]].span)),
                ("sharedCodeInCase:", [case]) | ("sharedCodeNamed:inCase:", [_, case]) => {
                    pragmas.shared_in_case = Some(case)
                }
                ("expandCases", _) => pragmas.expands_cases = true,
                (
                    "var:type:" | "var:declareC:" | "returnTypeC:" | "cmacro:" | "localizedVariable:"
                    | "sharedCodeInCase:",
                    _,
                ) => {
                    self.error(pragma.span, format!("the arguments of `{selector}` are symbols or strings"));
                }
                ("export:" | "static:", _) => self.error(pragma.span, format!("`{selector}` takes `true` or `false`")),
                _ => {}
            }
        }
        pragmas.result = method.return_type.as_ref().map(|text| self.result_type(text)).or(pragmas.result);
        pragmas.is_static = method.is_static.or(pragmas.is_static);
        pragmas
    }

    fn check_names_variable(&mut self, method: &Method, variables: &[NodeId], name: &str, span: Span) {
        let mut names = variables.iter().map(|&variable| self.name_of(variable));
        if name == "self" || names.clone().any(|each| each == name) {
            return;
        }
        if self.unit.variables.iter().any(|variable| *variable.name == *name) {
            let message = format!("`{name}` is an instance variable, so this pragma has no effect");
            self.diagnostics.push(Diagnostic::warning(span, message).help("declare it in `declareCVarsIn:`"));
        } else {
            let message = format!("`{}` has no argument or temporary named `{name}`", method.selector);
            match names.find(|each| strsim::damerau_levenshtein(each, name) <= name.len() / 3) {
                Some(near) => self.error_with_help(span, message, format!("did you mean `{near}`?")),
                None => self.error(span, message),
            }
        }
    }

    fn variable_type(&mut self, text: &str, is_whole: bool, name: &str, span: Span) -> VariableType {
        if text.trim() == "implicit" {
            return VariableType::Implicit;
        }
        let (whole, declared) = match is_whole {
            true => (text.into(), self.parse_declaration(&redeclared(text, name, "variable"))),
            false => (format!("{text} {name}").into(), Some(self.parse_type(text))),
        };
        if is_whole && !smelt_tast::c_identifiers(text).iter().any(|(_, word)| word.contains(name)) {
            self.error(span, format!("this declaration does not declare `{name}`"));
        }
        match declared {
            Some(Declared { ty: TypeId::VOID, .. }) => {
                self.error(span, format!("`{name}` cannot be `void`"));
                VariableType::Declared(Declared::of(self.c.word))
            }
            Some(
                plain @ Declared { is_static: false, is_extern: false, is_function: false, initializer: None, .. },
            ) => VariableType::Declared(plain),
            other => VariableType::Verbatim(whole, other),
        }
    }

    /// The text may be a whole declarator, with the function's name in it.
    pub fn result_type(&mut self, text: &str) -> TypeId {
        let function = self.parse_declaration(text).filter(|declared| declared.is_function && declared.name.is_some());
        match function.and_then(|declared| self.program.types.signature(declared.ty)) {
            Some(signature) => signature.result,
            None => self.parse_type(text).ty,
        }
    }

    /// The constant or the variable that a method answers at once.
    pub fn answered_node(&self, method: &Method) -> Option<NodeId> {
        let &[only] = self.ast.body(method.body).statements else { return None };
        let Form::Return(value) = self.ast.form(only) else { return None };
        matches!(self.ast.form(value), Form::Literal(_) | Form::Variable(_)).then_some(value)
    }
}
