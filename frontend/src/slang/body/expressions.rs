//! Statements, literals, cascades and returns.

use super::inference::Returned;
use super::values::{Sort, Value};
use super::{Translator, Want};
use crate::slang::c::{integer_text, unescaped};
use crate::syntax::{Form, Literal, NodeId, comments_in};
use num_traits::ToPrimitive;
use smelt_tast::{Constant, Expr, ExprKind, Span, TypeId};

impl Translator<'_> {
    pub(super) fn expression(&mut self, node: NodeId, want: Want) -> Value {
        let span = self.ast[node].span;
        if let Some(value) = self.body.evaluated.get(&node) {
            return value.clone();
        }
        match self.ast.form(node) {
            Form::Literal(_) | Form::Block { .. } | Form::Array(_) | Form::Bytes(_) if want == Want::Effect => {
                self.nothing(span)
            }
            Form::Literal(literal) => self.literal(literal, span),
            Form::Variable(_) => self.read_variable(node),
            Form::Assign { variable, value } => self.assignment(variable, value, want, span),
            Form::Return(value) => self.answer(value, span),
            Form::Send { receiver, message } => self.send(receiver, message, want, span),
            Form::Cascade { receiver, messages } => self.cascade(receiver, messages, want, span),
            Form::Block { .. } => self.outliving_block(node, None),
            Form::Array(_) | Form::Bytes(_) => {
                let help = "declare a table on the class side, with `var:type:array:`";
                self.error_with_help(span, "C has no value for a literal array", help);
                self.refused(span)
            }
        }
    }

    /// An operand of arithmetic, which may be a literal too large for C.
    pub(super) fn exact_value(&mut self, node: NodeId) -> Value {
        let value = self.expression(node, Want::Value);
        self.valued(value, self.ast[node].span)
    }

    /// What has no value counts as nil, but for the call of a `void` function.
    pub(super) fn valued(&mut self, value: Value, span: Span) -> Value {
        match (&value.expr.kind, value.ty()) {
            (ExprKind::Call { function, .. }, TypeId::VOID) => {
                let name = self.program.functions[*function].name.clone();
                self.refuse(span, format!("`{name}` is `void`, so this send has no value"))
            }
            (_, TypeId::VOID | TypeId::NEVER) => Value { known: None, ..self.nil(span) }.after(vec![value.expr]),
            _ => value,
        }
    }

    pub(super) fn fitting(&mut self, value: Value) -> Value {
        match value.known.filter(|&number| self.literal_type(number).is_none()) {
            Some(number) => self.refuse(value.span(), format!("{number} does not fit in 64 bits")),
            None => value,
        }
    }

    pub(super) fn value(&mut self, node: NodeId) -> Value {
        let value = self.exact_value(node);
        self.fitting(value)
    }

    pub(super) fn values(&mut self, nodes: &[NodeId]) -> Vec<Value> {
        nodes.iter().map(|&node| self.value(node)).collect()
    }

    pub(super) fn string(&self, text: &str, span: Span) -> Value {
        self.typed(Expr::constant(Constant::CString(unescaped(text).into()), self.c.text, span))
    }

    fn literal(&mut self, literal: Literal, span: Span) -> Value {
        let number = match literal {
            Literal::Integer(number) => number.into(),
            Literal::LargeInteger(large) => match self.ast.large_integers[large].to_i128() {
                Some(number) => number,
                None => return self.refuse(span, "this number does not fit in 64 bits"),
            },
            Literal::Float(number) => return self.typed(Expr::constant(Constant::float(number), self.c.double, span)),
            Literal::String(text) => return self.string(&self.ast.texts[text], span),
            Literal::Symbol(symbol) => return self.symbol(self.ast.symbols.name(symbol), span),
            Literal::Character(code) => {
                let value = self.integer(code.into(), span);
                return match char::from_u32(code) {
                    Some(special @ ('\'' | '\\')) => self.spelt(value, &format!("'\\{special}'")),
                    Some(plain @ ' '..='~') => self.spelt(value, &format!("'{plain}'")),
                    _ => value,
                };
            }
        };
        let source = self.program.sources.files[span.file].text.get(span.start as usize..span.end as usize);
        let is_pattern =
            source.is_some_and(|text| text.contains('r')) && number > 9 && self.literal_type(number).is_some();
        let value = self.integer(number, span);
        if is_pattern { self.spelt(value, &integer_text(number, true)) } else { value }
    }

    /// The temporaries and all but the last statement of a method or a block, and then the last. The text between
    /// `start` and the first statement may hold comments.
    pub(super) fn sequence(
        &mut self,
        node: NodeId,
        start: u32,
        block: Option<NodeId>,
        want: Want,
    ) -> (Vec<Expr>, Value) {
        let body = self.ast.body(node);
        self.note_comments(body.statements, start, block.unwrap_or(node), block.is_none());
        let mut parts: Vec<Expr> =
            body.temporaries.iter().filter_map(|&each| self.declare(each, block.is_some())).collect();
        for (index, &statement) in body.statements.iter().enumerate() {
            let is_last = index + 1 == body.statements.len();
            let value = self.expression(statement, if is_last { want } else { Want::Effect });
            // What cannot be reached may name what does not exist.
            if is_last || value.ty() == TypeId::NEVER {
                return (parts, self.fitting(value));
            }
            parts.push(value.expr);
        }
        let span = self.ast[block.unwrap_or(node)].span;
        (parts, if want == Want::Value { self.nil(span) } else { self.nothing(span) })
    }

    /// A comment goes with the statement that ends on its line, or else with the next.
    fn note_comments(&mut self, statements: &[NodeId], mut start: u32, whole: NodeId, is_method: bool) {
        let whole = self.ast[whole].span;
        let text = self.program.sources.files[whole.file].text.clone();
        let spans: Vec<Span> =
            statements.iter().map(|&each| self.ast[each].span).filter(|&span| whole.contains(span)).collect();
        for (index, span) in spans.iter().enumerate() {
            let mut comments = comments_in(&text, start..span.start);
            if let Some(heading) = self.frame().facts.method.comment.as_ref().filter(|_| is_method && index == 0) {
                comments.retain(|comment| !heading.contains(comment));
            }
            let next = spans.get(index + 1).map_or(whole.end, |next| next.start);
            let gap = text.get(span.end as usize..next as usize).unwrap_or_default();
            // The first line break outside a comment.
            let is_outside = |(at, _): &(usize, &str)| gap[..*at].matches('"').count() % 2 == 0;
            let line_end = gap.match_indices('\n').find(is_outside).map_or(0, |(at, _)| at as u32);
            start = if index + 1 == spans.len() { next } else { span.end + line_end };
            comments.extend(comments_in(&text, span.end..start));
            comments.retain(|comment| !comment.is_empty());
            if !comments.is_empty() {
                self.file.comments.insert((span.file.0, span.start), (span.end, comments.join("\n").into()));
            }
        }
    }

    fn cascade(&mut self, receiver: NodeId, messages: &[NodeId], want: Want, span: Span) -> Value {
        let mut parts = Vec::new();
        // A block among its arguments may expand the same method, and so read this cascade again.
        let outer = self.body.evaluated.remove(&receiver);
        if !self.is_implicit(receiver)
            && self.as_block(receiver).is_none()
            && !self.is_variable_named(receiver, "super")
        {
            let mut value = self.value(receiver);
            match self.program.types.is_aggregate(value.ty()) {
                // A struct is not copied.
                true if self.is_place(&value.expr) => value.expr = self.fix_place(value.expr, &mut parts),
                true => parts.extend(self.fix_struct(&mut value)),
                false => parts.extend(self.fix(&mut value, "")),
            }
            self.body.evaluated.insert(receiver, value);
        }
        let mut last = self.nothing(span);
        for (index, &message) in messages.iter().enumerate() {
            parts.push(last.expr);
            let want = if index + 1 == messages.len() { want } else { Want::Effect };
            last = self.send(receiver, self.ast.message(message), want, self.ast[message].span);
        }
        self.body.evaluated.remove(&receiver);
        self.body.evaluated.extend(outer.map(|value| (receiver, value)));
        last.after(parts)
    }

    fn answer(&mut self, node: NodeId, span: Span) -> Value {
        let id = self.frame_id();
        let result = self.frame().result;
        let is_inferred = self.body.result_keys.contains_key(&id);
        let answers_self = self.is_variable_named(node, "self") && (is_inferred || !self.is_pointer(result));
        let mut value = match answers_self {
            true => self.nothing(span),
            false => {
                self.expression(node, if result == TypeId::VOID && !is_inferred { Want::Effect } else { Want::Value })
            }
        };
        value = self.fitting(value);
        if value.ty() == TypeId::NEVER {
            return value;
        }
        if !answers_self {
            let sort = if value.ty() == TypeId::VOID { Sort::Typed } else { value.sort };
            self.body.frames[id].returned.push(Returned { ty: value.inferred, sort, known: value.known, span });
        }
        let (before, result) = match value.ty() == TypeId::VOID || result == TypeId::VOID {
            true => (vec![value.expr], self.zero(result, span)),
            false => (Vec::new(), self.convert(value, result)),
        };
        let (frame, value) = (&mut self.body.frames[id], Box::new(result));
        let is_inside = frame.depth + 1 == self.body.builders.len();
        frame.is_left |= !is_inside;
        let jump = if is_inside { ExprKind::Return(value) } else { ExprKind::Leave { label: frame.exit, value } };
        self.typed(Expr::new(jump, TypeId::NEVER, span)).after(before)
    }
}
