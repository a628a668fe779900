//! Decides what a send means.
//!
//! Invariant: the forms that speak to the translator come first, then the unit's own methods and members, then Slang's
//! other built-in sends. Whatever is left is a call of C.

use super::blocks::is_evaluation;
use super::operators::{CASTS, COMPARISONS, row};
use super::values::Value;
use super::variables::Binding;
use super::{Translator, Want, fields};
use crate::slang::declare::routines::RoutineId;
use crate::syntax::{Form, Message, NodeId};
use smelt_tast::{Primitive, Span};

const TARGET_MACROS: &[(&str, &str)] = &[
    ("wordSize", "BytesPerWord"),
    ("bytesPerWord", "BytesPerWord"),
    ("bytesPerOop", "BytesPerOop"),
    ("baseHeaderSize", "BaseHeaderSize"),
    ("minSmallInteger", "MinSmallInteger"),
    ("maxSmallInteger", "MaxSmallInteger"),
];

impl Translator<'_> {
    pub(super) fn is_implicit_name(&self, name: &str) -> bool {
        self.unit.implicit_receivers.contains(name) || self.implicit_variables.contains(name)
    }

    /// Whether a receiver stands for the unit, and so is no argument.
    pub(super) fn is_implicit(&self, node: NodeId) -> bool {
        match self.ast.form(node) {
            Form::Variable(_) => match (self.name_of(node), self.lookup(self.name_of(node))) {
                (_, Some(binding)) => matches!(binding, Binding::Implicit),
                ("self", None) => self.frame().receiver.is_none(),
                (name, None) => self.is_implicit_name(name),
            },
            Form::Send { receiver, message } => {
                message.arguments.is_empty()
                    && self.unit.implicit_receivers.contains(self.selector(message))
                    && self.is_implicit(receiver)
            }
            _ => false,
        }
    }

    pub(super) fn send(&mut self, receiver: NodeId, message: Message, want: Want, span: Span) -> Value {
        let (mut selector, arguments) = (self.selector(message), message.arguments);
        let is_implicit = self.is_implicit(receiver);
        let is_self = self.is_variable_named(receiver, "self");
        if (is_implicit || is_self)
            && let Some(value) = self.special(selector, arguments, want, span)
        {
            return value;
        }
        if self.is_variable_named(receiver, "super") {
            return self.super_send(receiver, selector, arguments, want, span);
        }
        if let Form::Variable(name) = self.ast.form(receiver)
            && !self.unit.resolved_sends.is_empty()
            && let Some(resolved) =
                self.unit.resolved_sends.get(&(self.ast.symbols.name(name).clone(), selector.into()))
        {
            selector = resolved;
        }
        let routine = self.by_selector.get(selector).copied();
        let is_plain = routine.is_some_and(|id| self.routines[id].facts.receiver.is_none());
        if is_implicit
            && let Some(value) =
                self.implicit_send(receiver, selector, routine.filter(|_| is_plain), arguments, want, span)
        {
            return value;
        }
        if let Some(value) = self.control(receiver, selector, arguments, want, span) {
            return value;
        }
        if let Some(block) = self.as_block(receiver).filter(|_| is_evaluation(selector)) {
            let values = self.values(arguments);
            return self.evaluate_block(block, values, want);
        }
        if is_implicit && row(COMPARISONS, selector).is_none() && !["isNil", "notNil"].contains(&selector) {
            return self.call_c(selector, None, arguments, want, message.span, span);
        }
        self.explicit_send(receiver, message, routine, want, span)
    }

    fn implicit_send(
        &mut self,
        receiver: NodeId,
        selector: &str,
        routine: Option<RoutineId>,
        arguments: &[NodeId],
        want: Want,
        span: Span,
    ) -> Option<Value> {
        let is_own = routine.is_some_and(|id| !self.routines[id].facts.is_foreign);
        if let Some(name) = row(TARGET_MACROS, selector).filter(|_| !is_own) {
            return self.constant(name, span);
        }
        if let Some(id) = routine {
            return Some(self.send_routine(id, None, arguments, want, span));
        }
        Some(match (selector, arguments) {
            ("integerValueOf:" | "integerObjectOf:" | "isIntegerObject:", &[value])
                if !self.is_variable_named(receiver, "interpreterProxy") =>
            {
                let value = self.value(value);
                self.tag_arithmetic(selector, value, span)
            }
            ("byteSwapped32IfBigEndian:" | "byteSwapped64IfBigEndian:", &[value]) => {
                let (value, is_wide) = (self.value(value), selector.contains("64"));
                if self.program.target.big_endian { self.swap_bytes(value, is_wide, span) } else { value }
            }
            ("fetchFloatAt:into:" | "fetchSingleFloatAt:into:", &[address, target])
                if !self.unit.has_vm_headers && matches!(self.ast.form(target), Form::Variable(_)) =>
            {
                let address = vec![self.value(address)];
                let value = self
                    .access(
                        if selector.contains("Single") { "float32At" } else { "float64At" },
                        address,
                        Want::Value,
                        span,
                    )
                    .ok()?;
                self.assign(target, value, want, span)
            }
            ("storeFloatAt:from:" | "storeSingleFloatAt:from:", _) if !self.unit.has_vm_headers => {
                let values = self.values(arguments);
                self.access(
                    if selector.contains("Single") { "float32Atput" } else { "float64Atput" },
                    values,
                    want,
                    span,
                )
                .ok()?
            }
            ("pointerForOop:" | "oopForPointer:", &[value]) if !self.unit.has_vm_headers => {
                let value = self.value(value);
                self.cast(value, if selector == "pointerForOop:" { self.c.text } else { self.c.word })
            }
            (name, []) if self.unit.implicit_receivers.contains(name) => self.nil(span),
            _ => return None,
        })
    }

    fn super_send(&mut self, receiver: NodeId, selector: &str, arguments: &[NodeId], want: Want, span: Span) -> Value {
        let Some(&id) = self.frame().facts.inherited.get(selector) else {
            return self.refuse(span, format!("no superclass in the unit has a method `{selector}` to translate"));
        };
        let receiver = self.routines[id].facts.receiver.map(|_| self.read_variable(receiver));
        self.send_routine(id, receiver, arguments, want, span)
    }

    fn explicit_send(
        &mut self,
        node: NodeId,
        message: Message,
        routine: Option<RoutineId>,
        want: Want,
        span: Span,
    ) -> Value {
        let (selector, arguments) = (self.selector(message), message.arguments);
        let mut receiver = self.exact_value(node);
        let is_struct = self.structs.contains_key(&self.program.types.pointee(receiver.ty()).unwrap_or(receiver.ty()));
        let method = routine.filter(|&id| self.routines[id].facts.receiver.is_some());
        if is_struct && fields::SELECTORS.contains(&selector) {
            return self.reflect(receiver, selector, arguments, want, span);
        }
        // A struct class's own `asInteger` is for its simulation.
        if is_struct && row(CASTS, selector).is_none() {
            receiver = match self.member_send(receiver, selector, arguments, want, span) {
                Ok(value) => return value,
                Err(receiver) if let Some(id) = method => {
                    return self.send_routine(id, Some(receiver), arguments, want, span);
                }
                Err(receiver) => receiver,
            };
        }
        // A struct's method may send the unit's own to `self`, or call C.
        if self.is_variable_named(node, "self") && !self.is_operator(selector) {
            let value = self.implicit_send(node, selector, routine, arguments, want, span);
            return value.unwrap_or_else(|| self.call_c(selector, None, arguments, want, message.span, span));
        }
        if arguments.iter().all(|&argument| self.as_block(argument).is_none()) {
            receiver = match self.built_in(node, receiver, message, want, span) {
                Ok(value) => return value,
                Err(receiver) => receiver,
            };
        }
        if let Some(id) = method {
            return self.send_routine(id, Some(receiver), arguments, want, span);
        }
        let receiver = match self.member_send(receiver, selector, arguments, want, span) {
            Ok(value) => return value,
            Err(receiver) => self.fitting(receiver),
        };
        if let Some(value) = self.foreign_member(node, &receiver, message, want, span) {
            return value;
        }
        let name = selector.strip_suffix(':').unwrap_or(selector);
        let (problem, help) = match self.spelling(receiver.ty()) {
            _ if self.is_unknown(receiver.ty()) && receiver.expr.as_constant() == Some(&smelt_tast::Constant::Zero) => {
                return receiver;
            }
            _ if is_evaluation(selector) => (
                "this is evaluated as a block, and is no literal block here".to_string(),
                "blocks do not exist at run time, so every sender must pass a literal one",
            ),
            ty if self.structs.values().any(|known| known.members.contains_key(name)) => (
                format!("this is a `{ty}`, which has no member `{name}`"),
                "give it its struct's type, with `<var:type:>` or `cCoerce:to:`",
            ),
            _ if routine.is_some() => (
                format!("`{selector}` is a method of the unit, which takes no receiver in C"),
                "send it to `self`, or make this receiver implicit",
            ),
            _ => return self.call_c(selector, Some(receiver), arguments, want, message.span, span),
        };
        self.error_with_help(receiver.span(), problem, help);
        self.refused(span)
    }

    fn member_send(
        &mut self,
        receiver: Value,
        selector: &str,
        arguments: &[NodeId],
        want: Want,
        span: Span,
    ) -> Result<Value, Value> {
        let (whole, slot) = self.member_of(receiver, selector.strip_suffix(':').unwrap_or(selector))?;
        let Some(&argument) = arguments.first() else { return Ok(self.read_member(whole, slot, span)) };
        let value = self.value(argument);
        Ok(self.write_member(whole, slot, value, want, span))
    }

    /// Gives the receiver back, with nothing else evaluated, if the selector is none of Slang's own.
    fn built_in(
        &mut self,
        node: NodeId,
        receiver: Value,
        message: Message,
        want: Want,
        span: Span,
    ) -> Result<Value, Value> {
        let (selector, arguments) = (self.selector(message), message.arguments);
        Ok(match (selector, arguments) {
            ("at:" | "basicAt:" | "at:put:" | "basicAt:put:", _) => {
                let (index, value) = (self.value(arguments[0]), arguments.get(1).map(|&value| self.value(value)));
                match (self.subscript(receiver, index, span), value) {
                    (Some(place), Some(value)) => self.store(place, value, want, span),
                    (Some(place), None) => self.read(place),
                    (None, _) => self.refused(span),
                }
            }
            ("halt" | "touch:", _) => receiver,
            ("preIncrement" | "preDecrement", []) => {
                let (mut before, step) =
                    (Vec::new(), if selector == "preIncrement" { Primitive::Add } else { Primitive::Subtract });
                if !self.has_address(&receiver.expr) {
                    return Ok(self.refuse(span, format!("only a variable can be sent `{selector}`")));
                }
                let place = self.fix_place(receiver.expr, &mut before);
                let next = self.arithmetic(step, self.typed(place.clone()), self.integer(1, span), span);
                before.push(self.store(place.clone(), next, Want::Effect, span).expr);
                self.typed(place).after(before)
            }
            _ if self.is_operator(selector) => {
                let mut values = vec![receiver];
                values.extend(arguments.iter().map(|&argument| self.exact_value(argument)));
                if matches!(selector, "<" | "<=" | ">" | ">=") {
                    self.note_ordering(node, &values[1]);
                    self.note_ordering(arguments[0], &values[0]);
                }
                self.operator(selector, values, span)
            }
            _ => return Err(receiver),
        })
    }

    fn note_ordering(&mut self, node: NodeId, other: &Value) {
        let variable = match self.ast.form(node) {
            Form::Variable(_) => node,
            Form::Assign { variable, .. } => variable,
            _ => return,
        };
        if let (Some(Binding::Variable(variable)), Some(0)) = (self.lookup(self.name_of(variable)), other.known) {
            self.note_comparison_with_zero(variable);
        }
    }
}
