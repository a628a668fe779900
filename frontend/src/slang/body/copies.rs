//! Copies of a method for arguments that a `sqInt` cannot stand for.
//!
//! Slang's inliner puts an argument in the place of its parameter, so sources leave that parameter undeclared though it
//! is a struct, or a pointer that is looked or called through. Here the method is copied, once for each list of such types.
//!
//! Invariant: a copy is passed a struct's address, so that what it stores is stored in the sender's own.

use super::values::Value;
use super::{Translator, fields};
use crate::slang::declare::pragmas::Pragmas;
use crate::slang::declare::routines::{Facts, RoutineId};
use crate::slang::trees::sends;
use smelt_tast::{Expr, Span, TypeId};
use std::rc::Rc;

const MOST_COPIES: usize = 200;

impl Translator<'_> {
    /// The routine that takes these arguments, which it may change to suit. `None` is a block. What must be evaluated
    /// early is added to `before`, from the receiver on.
    pub(super) fn suited_routine(
        &mut self,
        id: RoutineId,
        receiver: &mut Option<Value>,
        arguments: &mut [Option<Value>],
        before: &mut Vec<Expr>,
        span: Span,
    ) -> RoutineId {
        let facts = self.routines[id].facts.clone();
        let (mut parameters, mut referenced) = (facts.parameters.clone(), Vec::new());
        let has_body = !facts.is_foreign && facts.pragmas.macro_text.is_none();
        for index in (0..arguments.len()).filter(|_| has_body) {
            let (name, (earlier, rest)) = (self.name_of(facts.method.parameters[index]), arguments.split_at_mut(index));
            let Some(value) = rest[0].as_mut().filter(|_| !facts.pragmas.variables.contains_key(name)) else {
                continue;
            };
            if self.program.types.is_aggregate(value.ty()) {
                if !self.is_place(&value.expr) {
                    let earlier = receiver.iter_mut().chain(earlier.iter_mut().flatten());
                    before.extend(earlier.filter_map(|operand| self.fix(operand, "")));
                }
                *value = self.struct_address(value.clone(), before);
                referenced.push(name);
            } else if !self.is_pointer(value.ty())
                || self.program.types.pointee(value.ty()) == Some(TypeId::VOID)
                || !self.needs_type(id, index, &mut Vec::new())
            {
                continue;
            }
            parameters[index] = Some(value.ty());
        }
        if parameters == facts.parameters {
            return id;
        }
        let suits = |copy: &&RoutineId| {
            self.routines[**copy].facts.parameters == parameters && self.routines[**copy].facts.referenced == referenced
        };
        if let Some(&copy) = self.routines[id].copies.iter().find(suits) {
            return copy;
        }
        // A method that passes itself the address of its argument asks for a new type each time.
        if self.routines[id].copies.len() >= MOST_COPIES {
            let message = format!("`{}` would be copied for too many types of argument", facts.method.selector);
            self.error_with_help(span, message, "declare its arguments, with `<var:type:>`");
            return id;
        }
        let Pragmas { variables, result, inline, .. } = facts.pragmas.clone();
        let pragmas = Pragmas { variables, result, inline, ..Pragmas::default() };
        let name = self.routine_name(id);
        let condition = self.file.symbols[&name].condition.clone();
        let name = self.scope.claim(&[name.to_string()], |_| false).remove(0);
        let copy = self.add_routine(
            Rc::new(Facts { pragmas, parameters, referenced, ..Facts::clone(&facts) }),
            name,
            condition,
        );
        self.routines[id].copies.push(copy);
        copy
    }

    /// A struct that is in no variable is put in one, by a statement that is added to `before`.
    pub(super) fn struct_address(&mut self, mut value: Value, before: &mut Vec<Expr>) -> Value {
        if !self.is_place(&value.expr) {
            before.extend(self.fix_struct(&mut value));
        }
        let address = self.address(value.expr);
        self.typed(address)
    }

    /// Whether a method, or one that it hands an undeclared parameter on to, sends it what no `sqInt` understands.
    fn needs_type(&self, id: RoutineId, index: usize, seen: &mut Vec<(RoutineId, usize)>) -> bool {
        let Facts { method, pragmas, .. } = &*self.routines[id].facts;
        let name = self.name_of(method.parameters[index]);
        if seen.contains(&(id, index)) || pragmas.variables.contains_key(name) {
            return false;
        }
        seen.push((id, index));
        for (receiver, selector, arguments) in sends(self.ast, method.body) {
            let member = selector.strip_suffix(':').unwrap_or(selector);
            let needs_it = self.is_variable_named(receiver, name)
                && (matches!(selector, "at:" | "at:put:" | "basicAt:" | "basicAt:put:")
                    || fields::SELECTORS.contains(&selector)
                    || self.structs.values().filter(|known| known.members.contains_key(member)).count() > 1);
            let passed = arguments.iter().position(|&argument| self.is_variable_named(argument, name));
            if needs_it
                || selector.starts_with("perform:") && passed == Some(0)
                || self.by_selector.get(selector).zip(passed).is_some_and(|(&to, at)| self.needs_type(to, at, seen))
            {
                return true;
            }
        }
        false
    }
}
