//! Values, calls, conditionals and assignments.
//!
//! Invariant: what `value` answers has, after C's promotions, the type that the TAST expression has. `converted` and
//! `operand` may answer a narrower one with the same value, where C is sure to convert it.

use super::Translator;
use super::constants::{Typing, is_zero};
use super::plain::pasted;
use super::types::void;
use crate::syntax::{self as c, Type};
use smelt_tast::{Constant, Expr, ExprKind, Qualifiers, Scalar, TypeId};

pub fn has_effects(expr: &Expr) -> bool {
    expr.any(&mut |part| match &part.kind {
        ExprKind::Primitive { primitive, .. } => primitive.info().effect > smelt_tast::Effect::Reads,
        ExprKind::Call { .. }
        | ExprKind::Apply { .. }
        | ExprKind::CallUndeclared { .. }
        | ExprKind::Verbatim { .. } => true,
        _ => false,
    })
}

impl Translator<'_> {
    pub fn value(&mut self, expr: &Expr) -> c::Expr {
        match self.bare_value(expr) {
            call @ c::Expr::Call(..) if self.is_odd_sized(expr.ty) => c::Expr::call("SMELT_ODD_SIZED", vec![call]),
            other => other,
        }
    }

    /// Whether a result of this type fills only part of a register, which tcc gets wrong: see `smelt_program.h`.
    fn is_odd_sized(&self, ty: TypeId) -> bool {
        self.program.types.is_aggregate(ty)
            && self.c_file().is_none()
            && self.program.target.processor() == "x86_64"
            && matches!(self.subobjects.size(ty), 3 | 5..=7 | 9..=15)
    }

    fn bare_value(&mut self, expr: &Expr) -> c::Expr {
        match &expr.kind {
            ExprKind::Constant(value) => self.constant(value, expr.ty, Typing::Exact),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field { .. }
            | ExprKind::Element { .. }
            | ExprKind::Deref(_) => {
                let place = self.place(expr);
                if self.is_volatile_record(expr) { self.load_volatile(place.address(), expr.ty) } else { place }
            }
            ExprKind::AddressOf(place) if let Some(array) = self.decayed(place) => array,
            ExprKind::AddressOf(place) => {
                let translated = self.place(place);
                self.address_as(translated, place.ty, self.qualifiers(place), expr.ty)
            }
            ExprKind::If { condition, then, otherwise } => {
                self.choice(condition, then, otherwise, expr.ty, Typing::Exact)
            }
            ExprKind::Call { function, arguments } => {
                let callee = self.callee(*function);
                self.call(callee, &self.program.functions[*function].signature().parameters, arguments)
            }
            ExprKind::Apply { callee, arguments, .. } => {
                let parameters = self.program.types.signature(callee.ty).map_or(&[][..], |known| &known.parameters);
                let callee = self.value(callee);
                self.call(callee, parameters, arguments)
            }
            ExprKind::CallUndeclared { name, arguments } => self.call_undeclared(name, arguments),
            ExprKind::Primitive { primitive, arguments } => self.primitive(*primitive, arguments, expr.ty),
            ExprKind::COperator { primitive, arguments } => self.plain_operator(*primitive, arguments, expr.ty),
            ExprKind::Cast(operand) => self.bit_cast(operand, expr.ty),
            ExprKind::Verbatim { text, .. } => pasted(text),
            other => unreachable!("lowering leaves no such expression: {other:?}"),
        }
    }

    /// An initialiser, an argument, a result or the right side of an assignment, of type `ty`.
    pub fn converted(&mut self, expr: &Expr, ty: TypeId) -> c::Expr {
        match &expr.kind {
            _ if expr.ty == TypeId::NEVER => self.never_as(expr, ty),
            ExprKind::If { condition, then, otherwise } => {
                self.choice(condition, then, otherwise, ty, Typing::Converted)
            }
            _ if let Some(truth) = self.c_file().and_then(|_| self.without_boolean_cast(expr)) => truth,
            _ => self.operand(self.without_implicit_conversion(expr)),
        }
    }

    /// One side of an operator whose other side has the right type.
    pub fn operand(&mut self, expr: &Expr) -> c::Expr {
        self.typed(expr, Typing::Converted)
    }

    pub fn typed(&mut self, expr: &Expr, typing: Typing) -> c::Expr {
        match expr.as_constant() {
            Some(value) => self.constant(value, expr.ty, typing),
            None => self.value(expr),
        }
    }

    fn never_as(&mut self, expr: &Expr, ty: TypeId) -> c::Expr {
        self.effect(expr).binary(",", self.zero(ty))
    }

    pub fn zero(&mut self, ty: TypeId) -> c::Expr {
        let zero = match self.program.types.scalar(ty) {
            Some(Scalar::Float { .. }) => Constant::Float(0),
            Some(_) => Constant::Integer(0),
            None => Constant::Zero,
        };
        self.constant(&zero, ty, Typing::Exact)
    }

    /// An expression or an assignment whose value is dropped.
    pub fn effect(&mut self, expr: &Expr) -> c::Expr {
        match &expr.kind {
            ExprKind::Constant(_) => c::Expr::number(0).cast(void()),
            ExprKind::Assign { place, value } => self.assignment(place, value),
            ExprKind::Block(_) => self.effects(expr).unwrap_or_else(|| c::Expr::number(0).cast(void())),
            ExprKind::If { condition, then, otherwise } if matches!(expr.ty, TypeId::VOID | TypeId::NEVER) => {
                let condition = Box::new(self.value(condition));
                let [then, otherwise] = [then, otherwise].map(|arm| Box::new(self.effect(arm).cast(void())));
                c::Expr::Conditional(condition, then, otherwise)
            }
            ExprKind::Call { .. } | ExprKind::Apply { .. } | ExprKind::CallUndeclared { .. } => self.value(expr),
            _ if matches!(expr.ty, TypeId::VOID | TypeId::NEVER) => self.value(expr),
            _ => self.value(expr).cast(void()),
        }
    }

    /// The parts of a block joined by commas, if it has any.
    pub fn effects(&mut self, expr: &Expr) -> Option<c::Expr> {
        match &expr.kind {
            ExprKind::Constant(_) => None,
            ExprKind::Block(parts) => {
                parts.iter().filter_map(|part| self.effects(part)).reduce(|first, next| first.binary(",", next))
            }
            _ => Some(self.effect(expr)),
        }
    }

    fn call(&mut self, callee: c::Expr, parameters: &[TypeId], arguments: &[Expr]) -> c::Expr {
        let arguments = arguments.iter().enumerate().map(|(index, argument)| match parameters.get(index) {
            Some(&ty) => self.converted(argument, ty),
            None => self.number(argument, Typing::Exact),
        });
        c::Expr::Call(Box::new(callee), arguments.collect())
    }

    /// It may be a macro that puts no parentheses around its parameters. A call with no name supplies them.
    fn call_undeclared(&mut self, name: &str, arguments: &[Expr]) -> c::Expr {
        let arguments = arguments.iter().map(|argument| match self.number(argument, Typing::Exact) {
            loose @ (c::Expr::Prefix(..) | c::Expr::Binary(..) | c::Expr::Conditional(..) | c::Expr::Cast(..)) => {
                c::Expr::call("", vec![loose])
            }
            tight => tight,
        });
        c::Expr::call(name, arguments.collect())
    }

    fn choice(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, ty: TypeId, typing: Typing) -> c::Expr {
        match (then.as_boolean(), otherwise.as_boolean()) {
            (Some(true), Some(false)) => self.value(condition),
            (Some(false), Some(true)) => self.negated(condition),
            (_, Some(false)) => self.value(condition).binary("&&", self.converted(then, ty)),
            (Some(true), _) => self.value(condition).binary("||", self.converted(otherwise, ty)),
            (Some(false), _) => self.negated(condition).binary("&&", self.converted(otherwise, ty)),
            (_, Some(true)) => self.negated(condition).binary("||", self.converted(then, ty)),
            (None, None) => {
                let is_scalar = self.program.types.scalar(ty).is_some();
                let are_constants = then.as_constant().is_some() && otherwise.as_constant().is_some();
                let first = if are_constants && !(is_scalar && typing == Typing::Converted) {
                    Typing::Exact
                } else {
                    Typing::Converted
                };
                let condition = Box::new(self.value(condition));
                let mut arms = [self.arm(then, ty, first), self.arm(otherwise, ty, Typing::Converted)];
                // g++ warns of an enumerator beside a number.
                let are_named = [then, otherwise].map(|arm| self.is_enumerator(arm));
                if first == Typing::Exact || are_named[0] != are_named[1] {
                    for (arm, _) in
                        arms.iter_mut().zip(are_named).filter(|(arm, named)| *named && matches!(arm, c::Expr::Atom(_)))
                    {
                        *arm = arm.clone().cast(self.ty(ty));
                    }
                }
                let [then, otherwise] = arms.map(Box::new);
                c::Expr::Conditional(condition, then, otherwise)
            }
        }
    }

    fn arm(&mut self, arm: &Expr, ty: TypeId, typing: Typing) -> c::Expr {
        if arm.ty == TypeId::NEVER { self.never_as(arm, ty) } else { self.typed(arm, typing) }
    }

    fn is_enumerator(&self, expr: &Expr) -> bool {
        matches!(expr.as_constant(), Some(&Constant::Integer(value)) if self.types.enumerator(expr.ty, value).is_some())
    }

    fn assignment(&mut self, place: &Expr, value: &Expr) -> c::Expr {
        let target = self.place(place);
        let ty = place.ty;
        if self.c_file().is_some() && (self.program.types.is_aggregate(ty) || self.is_unknown_variable(place)) {
            return self.plain_assignment(target, place, value);
        }
        if let Some(constant) = value.as_constant().filter(|_| self.program.types.is_aggregate(ty))
            && (self.is_bare_array(ty) || (is_zero(constant) && !self.qualifiers(place).volatile))
        {
            return self.fill(target, constant, ty, self.qualifiers(place));
        }
        let source = self.converted(value, ty);
        if self.program.types.is_aggregate(ty) && self.subobjects.size(ty) == 0 {
            target.address().cast(void()).binary(",", source.cast(void()))
        } else if self.is_volatile_record(place) {
            self.store_volatile(target.address(), source, ty)
        } else if self.qualifiers(place).volatile || has_effects(place) {
            target.binary("=", source)
        } else {
            compound_assignment(target, &self.ty(ty), source)
        }
    }

    /// Stores every byte of a constant aggregate.
    pub fn fill(&mut self, target: c::Expr, value: &Constant, ty: TypeId, qualifiers: Qualifiers) -> c::Expr {
        let size = if self.subobjects.size(ty) == 0 { c::Expr::number(0) } else { c::Expr::SizeOf(self.ty(ty)) };
        let target = if qualifiers.volatile { target.address().cast(void().pointer()) } else { target.address() };
        if is_zero(value) {
            c::Expr::call("smelt_memset", vec![target, c::Expr::number(0), size])
        } else {
            c::Expr::call("smelt_memcpy", vec![target, self.constant(value, ty, Typing::Exact).address(), size])
        }
    }
}

/// `x += y` or `x++`, where that means the same.
fn compound_assignment(target: c::Expr, ty: &Type, source: c::Expr) -> c::Expr {
    const COMPOUNDS: &[&str] = &["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];
    let operation = match &source {
        c::Expr::Cast(to, operation) if to == ty && matches!(ty, Type::Named(_)) => operation,
        other => other,
    };
    if let c::Expr::Binary(operator, left, right) = operation
        && **left == target
        && let Some(&compound) = COMPOUNDS.iter().find(|compound| compound.strip_suffix('=') == Some(operator))
    {
        return match compound {
            "+=" if **right == c::Expr::number(1) => c::Expr::Postfix("++", Box::new(target)),
            "-=" if **right == c::Expr::number(1) => c::Expr::Postfix("--", Box::new(target)),
            _ => target.binary(compound, (**right).clone()),
        };
    }
    target.binary("=", source)
}
