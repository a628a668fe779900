//! Calls a method that lookup has found: directly where that is sure to be the one, and else by a message.

use super::dispatch::Family;
use super::{Method, MethodId, Source};
use crate::analysis::functions::calls::Callee;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;

impl Compiler {
    pub(in crate::analysis) fn call_method(&mut self, id: MethodId, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let method = self.methods.table[id].clone();
        let types = &self.program.types;
        let known = send.above.is_some()
            || receiver.ty == TypeId::NIL
            || !matches!(types[receiver.ty].kind, TypeKind::Class(_))
            || self.constant_object(&receiver).is_some();
        if known {
            return self.call_statically(id, receiver, send);
        }
        let generic = self.is_generic(id);
        // Only the receiver itself knows which number, struct or function type it has.
        if generic && crate::analysis::classes::VALUE_ROOTS.iter().any(|&root| types.is_subtype(receiver.ty, root)) {
            return self.send_dynamically(receiver, &send.name, &send.arguments, send.env, send.span);
        }
        // A final class leaves only nil to answer otherwise.
        let is_final = method.flags.any(Flags::FINAL)
            || (self.classes.info(receiver.ty).is_final
                && self.find_method(TypeId::NIL, send.selector, true)?.is_none());
        let class_side = self.is_class_side(id);
        if !class_side && (is_final || !method.is_virtual()) {
            return self.call_statically(id, receiver, send);
        }
        let family = if method.serves_library && (method.is_virtual() || self.is_library(send.env)) {
            Family::Library
        } else {
            Family::All
        };
        let model = self.instance(id, receiver.ty)?;
        let mut signature = self.program.functions[model].signature();
        signature.parameters.splice(..usize::from(!class_side), [receiver.ty]);
        let message = self.message(send.selector, signature.clone(), family);
        let name = format!("`{}`", send.name).into();
        let callee = Callee { name, signature, model: Some(model).filter(|_| !class_side), direct: false, is_c: false };
        let (receiver, mut steps) = (self.force_if_eager(receiver)?, Vec::new());
        let arguments =
            self.prepare_arguments(&callee, vec![receiver], 0, &send.arguments, send.env, send.span, &mut steps)?;
        self.finish_call(steps, Expr::new(ExprKind::Send { message, arguments }, callee.signature.result, send.span))
    }

    pub(in crate::analysis) fn call_statically(&mut self, id: MethodId, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let method = &self.methods.table[id];
        if (method.is_library || method.is_accessor() || method.owner != receiver.ty)
            && send.above.is_none()
            && !method.flags.any(Flags::PURE)
            && !matches!(method.source, Source::Closure(_))
            && !(self.is_library(send.env) || self.is_eager() || self.is_class_side(id))
            && self.may_be_replaced(send.selector)
            && let Some(doorway) = self.doorway(id, receiver.ty)?
        {
            return self.call_function(doorway, Some(receiver), &send.arguments, send.env, send.span, false);
        }
        let Method { owner, source, .. } = &self.methods.table[id];
        // A running program can replace only a method that has a function of its own.
        if let Source::Closure(closure) = *source
            && self.program.types.is_subtype(*owner, TypeId::OBJECT)
            && self.classes.info(*owner).instance.is_none()
            && self.is_plain_closure(closure)
        {
            let function = self.instance(id, receiver.ty)?;
            return self.call_function(function, Some(receiver), &send.arguments, send.env, send.span, false);
        }
        self.call_in_place(id, receiver, send)
    }

    /// Whether a call of it means the same from any place.
    fn is_plain_closure(&self, closure: ObjectId) -> bool {
        let function = self.machine.function_of(closure).expect("a closure");
        !self.closure_flags(closure).any(Flags::PURE | Flags::TEMPLATE)
            && self.functions.info[function].dependencies.is_empty()
            && !self.program.functions[function].variadic
    }

    pub(super) fn call_in_place(&mut self, id: MethodId, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let Send { arguments, env, span, .. } = send;
        let Method { owner, flags, source, .. } = self.methods.table[id].clone();
        let member = |this: &Self, position: usize| this.classes.info(owner).members[position];
        match source {
            Source::Getter(position) => {
                let value = self.read_member(receiver, &member(self, position), *span)?;
                Ok(if flags.any(Flags::READ_ONLY) { self.as_value(value) } else { value })
            }
            Source::Setter(position) => self.write_member(receiver, &member(self, position), send),
            Source::Closure(closure) => {
                let arguments = [&[self.embed(receiver)], &arguments[..]].concat();
                self.apply(self.exact(Constant::Object(closure), *span), &arguments, *env, *span)
            }
            Source::Written { .. } => {
                let function = self.instance(id, receiver.ty)?;
                if !self.is_class_side(id) {
                    return self.call_function(function, Some(receiver), arguments, *env, *span, false);
                }
                let call = self.call_function(function, None, arguments, *env, *span, false)?;
                Ok(if receiver.as_constant().is_some() { call } else { after(vec![receiver], call) })
            }
        }
    }
}
