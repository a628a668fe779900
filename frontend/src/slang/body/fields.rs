//! Members that are reached by name: all of a struct's, as a reader or a writer of files needs, and those of a header's.

use super::blocks::MOST_EXPANSIONS;
use super::values::Value;
use super::{Translator, Want};
use crate::syntax::{Form, Message, NodeId};
use smelt_tast::{Expr, ExprKind, Primitive, Span};

pub const SELECTORS: [&str; 4] = ["withStructNameDo:", "withFieldsDo:", "withFieldsDo:separatedBy:", "setField:to:"];

impl Translator<'_> {
    /// The receiver is a struct, or points at one.
    pub(super) fn reflect(
        &mut self,
        receiver: Value,
        selector: &str,
        arguments: &[NodeId],
        want: Want,
        span: Span,
    ) -> Value {
        let mut before = Vec::new();
        let mut address = match self.program.types.is_aggregate(receiver.ty()) {
            true => self.struct_address(receiver, &mut before),
            false => receiver,
        };
        before.extend(self.fix(&mut address, ""));
        let ty = self.program.types.pointee(address.ty()).expect("it is a struct's address");
        let whole = address.expr.wrap(ExprKind::Deref, ty);
        if selector == "setField:to:" {
            return self.set_field(whole, arguments[0], arguments[1], span).after(before);
        }
        let Some(block) = self.as_block(arguments[0]) else {
            return self.refuse(self.ast[arguments[0]].span, format!("`{selector}` takes a literal block"));
        };
        let class = self.structs[&ty].class;
        if selector == "withStructNameDo:" {
            return self.evaluate_block(block, vec![self.string(&class.type_name, span)], want).after(before);
        }
        self.body.expansions += class.members.len();
        if self.body.expansions > MOST_EXPANSIONS {
            return self.refuse(self.ast[block.node].span, "this block would be copied too many times");
        }
        for (index, member) in class.members.iter().enumerate() {
            let separator = arguments.get(1).filter(|_| index > 0);
            before.extend(separator.map(|&separator| self.arm(separator, Want::Effect).expr));
            let value = self.read_member(whole.clone(), self.structs[&ty].members[&*member.name], span);
            before.push(self.evaluate_block(block, vec![self.string(&member.name, span), value], Want::Effect).expr);
        }
        self.nothing(span).after(before)
    }

    /// A member of a header's struct, which a variable is or points at.
    pub(super) fn foreign_member(
        &mut self,
        node: NodeId,
        receiver: &Value,
        message: Message,
        want: Want,
        span: Span,
    ) -> Option<Value> {
        let pointee = self.program.types.pointee(receiver.ty());
        let is_foreign = self.unit.foreign_structs.contains(&*self.spelling(pointee.unwrap_or(receiver.ty())));
        if !is_foreign || message.arguments.len() > 1 || !matches!(self.ast.form(node), Form::Variable(_)) {
            return None;
        }
        let variable = self.frame().facts.local_names.get(self.name_of(node))?.clone();
        let access = if pointee.is_some() { "->" } else { "." };
        let member = format!("{variable}{access}{}", self.selector(message).trim_end_matches(':'));
        let Some(&argument) = message.arguments.first() else {
            let read = self.paste(&member, self.c.unknown, span);
            return Some(self.typed(read));
        };
        let (address, value) = (self.paste(&format!("&{member}"), self.c.unknown, span), self.value(argument));
        let place = self.subscript(self.typed(address), self.integer(0, span), span)?;
        Some(self.store(place, value, want, span))
    }

    /// A name that is known only at run time is compared with each member's, and stores nothing if it is none of them.
    fn set_field(&mut self, whole: Expr, name: NodeId, value: NodeId, span: Span) -> Value {
        let (ty, class) = (whole.ty, self.structs[&whole.ty].class);
        if let Some(text) = self.ast.text(name) {
            let Some(&slot) = self.structs[&ty].members.get(text) else {
                return self.refuse(self.ast[name].span, format!("`{}` has no member `{text}`", class.class));
            };
            let value = self.value(value);
            return self.write_member(whole, slot, value, Want::Effect, span);
        }
        let (mut name, mut value) = (self.value(name), self.value(value));
        let mut parts = self.once([&mut name, &mut value]);
        for member in &class.members {
            let slot = self.structs[&ty].members[&*member.name];
            if self.program.types.is_aggregate(slot.ty) {
                continue;
            }
            let order = self.call_libc("strcmp", vec![self.string(&member.name, span), name.clone()], span);
            let test = self.compare(Primitive::Equal, order, self.integer(0, span), span);
            let store = self.branch(test.expr, Want::Effect, span, |this, holds| match holds {
                true => this.write_member(whole.clone(), slot, value.clone(), Want::Effect, span),
                false => this.nothing(span),
            });
            parts.push(store.expr);
        }
        self.nothing(span).after(parts)
    }
}
