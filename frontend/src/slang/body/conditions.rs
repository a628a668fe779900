//! `cppIf:` and `defined:`, whose conditions are the C preprocessor's.
//!
//! Invariant: a simulation decides each as the C compiler would if its command line defined nothing.

use super::values::Value;
use super::{Translator, Want};
use crate::syntax::{Form, NodeId};
use smelt_tast::{ExprKind, Span};

const OPERATORS: &[(&str, &str)] = &[
    ("and:", "&&"),
    ("or:", "||"),
    ("=", "=="),
    ("==", "=="),
    ("~=", "!="),
    ("~~", "!="),
    ("<", "<"),
    ("<=", "<="),
    (">", ">"),
    (">=", ">="),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("//", "/"),
    ("\\\\", "%"),
    ("<<", "<<"),
    (">>", ">>"),
    ("bitAnd:", "&"),
    ("anyMask:", "&"),
    ("bitOr:", "|"),
];

enum Condition {
    Known(i128),
    /// With whether it needs no parentheses.
    Text(String, bool),
}

impl Condition {
    fn operand(&self) -> String {
        match self {
            Condition::Known(number) => crate::slang::c::integer_text(*number, false),
            Condition::Text(text, true) => text.clone(),
            Condition::Text(text, false) => format!("({text})"),
        }
    }
}

/// An operator on two constants, which have no width yet.
fn exactly(operator: &str, left: i128, right: i128) -> Option<i128> {
    Some(match operator {
        "&&" => (left != 0 && right != 0).into(),
        "||" => (left != 0 || right != 0).into(),
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        "+" => left.checked_add(right)?,
        "-" => left.checked_sub(right)?,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        "&" => left & right,
        "|" => left | right,
        _ => unreachable!("`{operator}` is not among `OPERATORS`"),
    })
}

impl Translator<'_> {
    pub(super) fn cpp_if(&mut self, condition: NodeId, arms: [Option<NodeId>; 2], want: Want, span: Span) -> Value {
        let Some(condition) = self.cpp_condition(condition) else {
            let help = "it may hold constants, symbols, `defined:`, and operators on those";
            self.error_with_help(self.ast[condition].span, "the C preprocessor cannot test this", help);
            return self.refused(span);
        };
        self.region(condition, want, span, |this, holds| this.optional_arm(arms[usize::from(!holds)], want, span))
    }

    /// As an ordinary value, which C can have only by way of an `#if`.
    pub(super) fn defined(&mut self, name: NodeId, span: Span) -> Value {
        match self.defined_condition(name) {
            Some(condition) => {
                self.region(condition, Want::Value, span, |this, holds| this.integer(holds.into(), span))
            }
            None => self.refuse(self.ast[name].span, "`defined:` takes the name of a macro"),
        }
    }

    fn region(
        &mut self,
        condition: Condition,
        want: Want,
        span: Span,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let text = match condition {
            Condition::Known(number) => return arm(self, number != 0),
            Condition::Text(text, _) => text.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        if self.simulates {
            let Some(holds) = self.evaluate_condition(&text) else {
                self.needs_c(span, format!("`#if {text}`"));
                return self.refused(span);
            };
            return arm(self, holds);
        }
        let arms = vec![arm(self, true), arm(self, false)];
        self.choose(arms, want, span, |mut arms| ExprKind::Preprocessed {
            condition: text.into(),
            then: Box::new(arms[0].take()),
            otherwise: Box::new(arms[1].take()),
        })
    }

    fn defined_condition(&self, name: NodeId) -> Option<Condition> {
        let name =
            if matches!(self.ast.form(name), Form::Variable(_)) { self.name_of(name) } else { self.ast.text(name)? };
        Some(Condition::Text(format!("defined({name})"), true))
    }

    fn cpp_condition(&mut self, node: NodeId) -> Option<Condition> {
        if let Some(text) = self.ast.text(node) {
            return Some(Condition::Text(text.into(), text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')));
        }
        match self.ast.form(node) {
            Form::Variable(_) if self.unit.compile_time_names.contains(self.name_of(node)) => {
                Some(Condition::Text(self.name_of(node).into(), true))
            }
            Form::Block { parameters: [], body } if let &[only] = self.ast.body(body).statements => {
                self.cpp_condition(only)
            }
            Form::Send { receiver, message } => match (self.selector(message), message.arguments) {
                ("defined:", &[name]) => self.defined_condition(name),
                ("cCode:" | "cCode:inSmalltalk:", &[code, ..]) => self.cpp_condition(code),
                ("not", []) => Some(match self.cpp_condition(receiver)? {
                    Condition::Known(number) => Condition::Known((number == 0).into()),
                    text => Condition::Text(format!("!{}", text.operand()), true),
                }),
                (selector, &[argument]) if let Some(operator) = super::operators::row(OPERATORS, selector) => {
                    let left = self.cpp_condition(receiver)?;
                    let right = match (&left, operator) {
                        (Condition::Known(0), "&&") => return Some(left),
                        (Condition::Known(number), "||") if *number != 0 => return Some(Condition::Known(1)),
                        _ => self.cpp_condition(argument)?,
                    };
                    let exact = match (&left, &right) {
                        (&Condition::Known(left), &Condition::Known(right)) => exactly(operator, left, right),
                        _ => None,
                    };
                    let text = || Condition::Text(format!("{} {operator} {}", left.operand(), right.operand()), false);
                    Some(exact.map_or_else(text, Condition::Known))
                }
                _ => self.known_condition(node),
            },
            _ => self.known_condition(node),
        }
    }

    fn known_condition(&mut self, node: NodeId) -> Option<Condition> {
        self.value(node).known.map(Condition::Known)
    }
}
