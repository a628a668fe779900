//! The forms behind the library's code builder and its lowest nodes. Users reach them, so each checks its operands.

use crate::analysis::names::environment::Marks;
use crate::analysis::prelude::*;
use smelt_tast::{LabelId, Operand};

/// An `ASTEscapeNode` whose body is being analysed.
pub(in crate::analysis) struct OpenEscape {
    name: (Symbol, Marks),
    label: LabelId,
    /// `None` until the first value decides it.
    ty: Option<TypeId>,
    is_left: bool,
}

/// Whether the builder offers a primitive on this kind of scalar.
fn applies_to(primitive: Primitive, scalar: Scalar) -> bool {
    use Primitive::*;
    let (is_integer, is_float) = (matches!(scalar, Scalar::Integer { .. }), matches!(scalar, Scalar::Float { .. }));
    match primitive {
        Equal | NotEqual => true,
        Add | Subtract | Multiply | Divide | Negate | Less | LessOrEqual | Greater | GreaterOrEqual => {
            is_integer || is_float
        }
        And | Or | Xor | Not => !is_float,
        Remainder | AddOverflows | SubtractOverflows | MultiplyOverflows | MultiplyHigh | ShiftLeft | ShiftRight
        | RotateLeft | CountOnes | LeadingZeros | TrailingZeros | SwapBytes => is_integer,
        SquareRoot => is_float,
        _ => false,
    }
}

impl Compiler {
    fn require_two_arguments(&mut self, call: &Send) -> Outcome<()> {
        match call.arguments.len() {
            2.. => Ok(()),
            count => self.fail(call.span, format!("`{}` takes at least 2 arguments, but gets {count}", call.name)),
        }
    }

    fn symbol_argument(&mut self, call: &Send, position: usize) -> Outcome<Binder> {
        let node = call.arguments[position];
        if self.ast.symbol(node).is_some() {
            return self.binder(node);
        }
        let (value, span) = (self.evaluate_boxed(node, call.env)?, self.ast[node].span);
        match self.as_symbol(&value) {
            Some(symbol) => Ok(Binder { symbol, scopes: Scopes::NONE, span }),
            None => self.fail(span, "expected a symbol"),
        }
    }

    /// `__operate(#add, a, b)`.
    pub(super) fn analyze_operation(&mut self, call: &Send) -> Outcome<Expr> {
        self.require_two_arguments(call)?;
        let name = self.symbol_argument(call, 0).map(|name| self.name(name.symbol))?;
        let first = self.analyze_value(call.arguments[1], call.env)?;
        let (ty, rest) = (first.ty, Send { arguments: call.arguments[2..].to_vec(), ..call.clone() });
        let scalar = self.program.types.scalar(ty).filter(|_| self.is_numeric(ty) || ty == TypeId::BOOLEAN);
        let primitive = Primitive::named(&name).filter(|&it| scalar.is_some_and(|scalar| applies_to(it, scalar)));
        let Some(primitive) = primitive else {
            return self.fail(call.span, format!("there is no operation `{name}` on `{}`", self.type_name(ty)));
        };
        let info = primitive.info();
        let result = if info.result == Operand::Boolean { TypeId::BOOLEAN } else { ty };
        match info.parameters {
            operands if operands.len() != rest.arguments.len() + 1 => self
                .fail(call.span, format!("the operation `{name}` cannot have {} operands", rest.arguments.len() + 1)),
            [_] => Ok(self.primitive(primitive, vec![first], result, call.span)),
            [_, Operand::Count] => self.shift(primitive, first, &rest),
            _ if matches!(primitive, Primitive::Divide | Primitive::Remainder) && !self.is_float(ty) => {
                self.divide(primitive, first, &rest)
            }
            _ => self.binary(primitive, first, result, &rest),
        }
    }

    /// `__convertNumber(value, T)`.
    pub(super) fn analyze_conversion(&mut self, call: &Send) -> Outcome<Expr> {
        let value = self.analyze_value(call.arguments[0], call.env)?;
        let to = self.analyze_type(call.arguments[1], call.env)?;
        if self.program.types.scalar(value.ty).is_none()
            || self.program.types.scalar(to).is_none()
            || to == TypeId::BOOLEAN
        {
            let message = format!("`{}` does not convert to `{}`", self.type_name(value.ty), self.type_name(to));
            return self.fail(call.span, message);
        }
        Ok(self.as_value(self.convert(value, to)))
    }

    /// `__slot(owner, #name)`, and with a value to store.
    pub(super) fn analyze_slot(&mut self, call: &Send) -> Outcome<Expr> {
        self.require_two_arguments(call)?;
        let owner = self.analyze(call.arguments[0], call.env, None)?;
        let (owner, name) = (self.sharpen(owner), self.symbol_argument(call, 1)?);
        let Some(member) = self.member_named(owner.ty, name.symbol, false) else {
            let message = format!("`{}` has no field `{}`", self.type_name(owner.ty), self.name(name.symbol));
            return self.fail(name.span, message);
        };
        match call.arguments.get(2) {
            Some(&value) => self.write_member(owner, &member, &Send { arguments: vec![value], ..call.clone() }),
            None => self.read_member(owner, &member, call.span),
        }
    }

    fn escape_name(&mut self, call: &Send) -> Outcome<(Symbol, Marks)> {
        self.binder(call.arguments[0]).map(|name| (name.symbol, self.environments.marks(name.scopes)))
    }

    /// A value of the escape at `index`. With no expected type, the first one decides.
    fn analyze_escaping(&mut self, node: NodeId, env: Env, index: usize) -> Outcome<Expr> {
        let known = self.frames.top().escapes[index].ty;
        let value = self.analyze_scope(node, env, known)?;
        let own = if self.program.types.is_managed(value.ty) { TypeId::ANY } else { value.ty };
        if own == TypeId::NEVER {
            return Ok(value);
        }
        if self.referent(own).is_some() {
            return self.fail(value.span, "a `ref` cannot leave its scope this way");
        }
        let ty = *self.frames.top_mut().escapes[index].ty.get_or_insert(own);
        self.coerce(value, ty)
    }

    /// `__escape(name, body)`.
    pub(super) fn analyze_escape(&mut self, call: &Send) -> Outcome<Expr> {
        let name = self.escape_name(call)?;
        let frame = self.frames.top_mut();
        let (label, index) = (frame.function.new_label(), frame.escapes.len());
        frame.escapes.push(OpenEscape { name, label, ty: call.expected, is_left: false });
        let body = self.deferring(|this| this.analyze_escaping(call.arguments[1], call.env, index));
        let open = self.frames.top_mut().escapes.pop().expect("it was pushed");
        match open.ty.filter(|_| open.is_left) {
            Some(ty) => Ok(body?.wrap(|body| ExprKind::Escape { label, body }, ty)),
            None => body,
        }
    }

    /// `__leave(name, value)`.
    pub(super) fn analyze_leave(&mut self, call: &Send) -> Outcome<Expr> {
        let name = self.escape_name(call)?;
        let Some(index) = self.frames.top().escapes.iter().rposition(|open| open.name == name) else {
            let message = format!("nothing named `{}` encloses this in its own function", self.name(name.0));
            return self.fail(self.ast[call.arguments[0]].span, message);
        };
        let value = self.analyze_escaping(call.arguments[1], call.env, index)?;
        if value.ty == TypeId::NEVER {
            return Ok(value);
        }
        let open = &mut self.frames.top_mut().escapes[index];
        open.is_left = true;
        Ok(Expr::new(ExprKind::Leave { label: open.label, value: Box::new(value) }, TypeId::NEVER, call.span))
    }
}
