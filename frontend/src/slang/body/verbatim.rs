//! The sends that speak to the translator or to the C compiler: verbatim C, casts, addresses, sizes and assertions.

use super::memory::array_behind;
use super::values::{Sort, Value};
use super::variables::Binding;
use super::{Translator, Want};
use crate::slang::c::replace_words;
use crate::slang::declare::pragmas::Inline;
use crate::syntax::{Form, NodeId};
use smelt_tast::{ASSERTING, Check, Constant, Effect, Expr, ExprKind, Span, TypeId, c_identifiers};

impl Translator<'_> {
    pub(super) fn special(&mut self, selector: &str, arguments: &[NodeId], want: Want, span: Span) -> Option<Value> {
        let is_method = self.by_selector.contains_key(selector);
        Some(match (selector, arguments) {
            ("cCode:" | "cCode:inSmalltalk:", &[code, ..]) => self.c_code(code, want, span),
            ("simulationOnly:" | "sharedCodeNamed:inCase:", _) => self.optional_arm(None, want, span),
            ("touch:" | "flag:" | "halt" | "halt:", _) if !is_method => self.optional_arm(None, want, span),
            ("cppIf:ifTrue:" | "cppIf:ifTrue:ifFalse:", _) => {
                self.cpp_if(arguments[0], [Some(arguments[1]), arguments.get(2).copied()], want, span)
            }
            ("cppIf:ifFalse:" | "cppIf:ifFalse:ifTrue:", _) => {
                self.cpp_if(arguments[0], [arguments.get(2).copied(), Some(arguments[1])], want, span)
            }
            ("defined:", &[name]) => self.defined(name, span),
            ("cCoerce:to:" | "cCoerceSimple:to:", &[value, ty]) => {
                let value = self.value(value);
                match self.type_named_by(ty) {
                    Some(ty) if self.program.types.element(ty).is_none() => self.cast(value, ty),
                    _ => self.refuse(self.ast[ty].span, "a cast takes a C type, as a literal symbol or string"),
                }
            }
            ("addressOf:" | "addressOf:put:", &[place, ..]) => {
                let place = self.value(place);
                self.address_of(place)
            }
            ("sizeof:", &[operand]) => self.size_of(operand, span),
            ("assert:" | "deny:", &[condition]) => self.assertion(condition, selector == "deny:", span),
            ("eassert:" | "assert:l:", &[condition, ..]) if !self.unit.has_vm_headers && !is_method => {
                self.assertion(condition, false, span)
            }
            ("eassert:" | "assert:l:", _) if !is_method => {
                let values = arguments.iter().map(|&argument| self.arm_value(argument)).collect();
                let call = self.call_undeclared(&self.stem(selector), values, Want::Effect, span);
                self.when_asserting(call.expr, span)
            }
            ("shouldNotImplement" | "shouldBeImplemented" | "subclassResponsibility", []) => {
                let message = format!("{selector} in {}", self.frame().facts.method.selector);
                self.failure(&message, span)
            }
            _ if selector
                .strip_prefix("perform:")
                .is_some_and(|rest| rest.split_inclusive(':').all(|part| part == "with:")) =>
            {
                self.perform(arguments[0], &arguments[1..], want, span)
            }
            _ if selector
                .strip_prefix("dispatchOn:in:")
                .is_some_and(|rest| rest.split_inclusive(':').all(|part| part == "with:")) =>
            {
                self.dispatch(arguments[0], arguments[1], &arguments[2..], want, span)
            }
            _ => return None,
        })
    }

    fn c_code(&mut self, code: NodeId, want: Want, span: Span) -> Value {
        match self.ast.text(code).map(str::trim) {
            Some("") => self.optional_arm(None, want, span),
            Some(text) if text.starts_with('#') => {
                self.error_with_help(
                    self.ast[code].span,
                    "verbatim C cannot start with a directive",
                    "use `cppIf:ifTrue:`, or add a header on the class side",
                );
                self.refused(span)
            }
            Some(text) => {
                let pasted = self.paste(text, if want == Want::Effect { TypeId::VOID } else { self.c.unknown }, span);
                self.typed(pasted)
            }
            None => self.arm(code, want),
        }
    }

    /// Verbatim C, which keeps whatever it names.
    pub(super) fn paste(&mut self, text: &str, ty: TypeId, span: Span) -> Expr {
        self.needs_c(span, "verbatim C");
        let facts = self.frame().facts.clone();
        if self.frame().sender.is_some() || facts.pragmas.inline == Inline::Always && !facts.pragmas.is_linked() {
            let reason = if self.frame().sender.is_some() {
                "it is passed a block, which would outlive translation"
            } else {
                "it is marked `<inline: #always>`"
            };
            self.error(
                span,
                format!("`{}` cannot be inlined, since it holds verbatim C, and {reason}", facts.method.selector),
            );
        }
        // No function has members or elements, so there the old name of a renamed local can only mean that local.
        let text = replace_words(&self.without_giv(text), |word, rest| {
            let renamed = facts.local_names.get(word).filter(|_| self.function_names.contains(word))?;
            ["->", ".", "["].iter().any(|access| rest.starts_with(access)).then(|| (renamed.to_string(), 0))
        });
        self.body.uses.extend(self.spelt_uses(&text));
        let words: Vec<&str> = c_identifiers(&text).into_iter().map(|(_, word)| word).collect();
        let named = facts.local_names.iter().filter(|(_, c_name)| words.contains(&&***c_name));
        let hoisted = |name: &str| {
            self.frame()
                .hoisted
                .iter()
                .find(|(each, _)| *each == name)
                .map(|(_, variable)| Binding::Variable(*variable))
        };
        let bindings = named.filter_map(|(name, _)| self.lookup(name).or_else(|| hoisted(name)));
        let mut variables: Vec<_> = bindings
            .filter_map(|binding| {
                if let Binding::Variable(variable) | Binding::Referenced(variable) = binding {
                    Some(variable)
                } else {
                    None
                }
            })
            .collect();
        variables
            .extend(self.frame().receiver.filter(|&receiver| words.contains(&&*self.variable_local(receiver).name)));
        variables.sort_unstable();
        let pinned: Vec<_> = variables.into_iter().map(|variable| self.local_for(variable)).collect();
        pinned.iter().for_each(|&local| self.pin(local));
        Expr::new(ExprKind::Verbatim { text: text.into(), pinned }, ty, span)
    }

    /// A type symbol or string, or a struct class.
    fn type_named_by(&mut self, node: NodeId) -> Option<TypeId> {
        let text = match self.ast.form(node) {
            Form::Variable(_) if self.lookup(self.name_of(node)).is_some() => return None,
            Form::Variable(_) => match self.unit.constants.get(self.name_of(node)).map(|constant| &constant.value) {
                Some(crate::slang::Value::String(text) | crate::slang::Value::Symbol(text)) => text,
                _ => return self.struct_of_class(self.name_of(node)),
            },
            _ => self.ast.text(node)?,
        };
        Some(self.parse_type(text).ty)
    }

    fn size_of(&mut self, operand: NodeId, span: Span) -> Value {
        let is_class = matches!(self.ast.form(operand), Form::Variable(_)) && {
            let name = self.name_of(operand);
            name.starts_with(char::is_uppercase)
                && self.lookup(name).is_none()
                && !self.unit.constants.contains_key(name)
                && !self.variables.contains_key(name)
        };
        let ty = match self.type_named_by(operand) {
            Some(ty) => ty,
            None if is_class => self.named_type(self.name_of(operand)),
            None => {
                let value = self.value(operand);
                let (measured, size) = (array_behind(&value.expr).unwrap_or(&value.expr), self.c.named["size_t"]);
                // Only its declaration may say how long a table is.
                if let ExprKind::Global(global) = measured.kind
                    && !self.simulates
                {
                    let name = self.program.globals[global].name.clone();
                    self.body.uses.extend(self.spelt_uses(&name));
                    let value = self.spelt(self.typed(self.zero(size, span)), &format!("sizeof({name})"));
                    return Value { inferred: self.c.word, ..value };
                }
                if measured.ty == TypeId::BOOLEAN { self.c.int } else { measured.ty }
            }
        };
        if ty == TypeId::VOID {
            return self.refuse(span, "`void` has no size");
        }
        if !self.has_layout(ty) {
            self.needs_c(span, format!("the size of `{}`", self.spelling(ty)));
        }
        let size = self.program.layouts().of(ty).size;
        // Only C knows any other size, and a simulation must infer the same types as the C.
        let is_known = self.scalar(ty).is_some() || self.is_pointer(ty);
        let expr = Expr::integer(size as i64, self.c.named["size_t"], span);
        let value = Value { expr, inferred: self.c.word, sort: Sort::Typed, known: is_known.then_some(size.into()) };
        self.spelt(value, &format!("sizeof({})", self.spelling(ty)))
    }

    fn assertion(&mut self, condition: NodeId, is_denied: bool, span: Span) -> Value {
        let mut condition = self.condition(condition);
        if is_denied {
            condition = self.negation(condition).expr;
        }
        if condition.as_constant() == Some(&Constant::boolean(true)) {
            return self.nothing(span);
        }
        if self.simulates {
            let fail = Expr::new(ExprKind::Fail(Check::Other, "assertion failed".into()), TypeId::NEVER, span);
            return self.typed(Expr::choose(condition, Expr::void(span), fail, TypeId::VOID, span));
        }
        let function = self.import_plain("assert", Effect::Writes, &[TypeId::BOOLEAN], TypeId::VOID);
        self.when_asserting(Expr::call(function, vec![condition], TypeId::VOID, span), span)
    }

    /// So that nothing of the condition runs when assertions are off.
    fn when_asserting(&self, check: Expr, span: Span) -> Value {
        let (then, otherwise) = (Box::new(check), Box::new(Expr::void(span)));
        self.typed(Expr::new(
            ExprKind::Preprocessed { condition: ASSERTING.into(), then, otherwise },
            TypeId::VOID,
            span,
        ))
    }
}
