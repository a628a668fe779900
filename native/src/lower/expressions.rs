//! Values and places.
//!
//! Invariant: an aggregate's value is the place that holds it. TAST lets no other operand change it meanwhile.

use super::builder::Builder;
use super::memory::{Place, Storage};
use crate::hir::{End, ValueId};
use smelt_tast::{Constant, Expr, ExprKind, Local, LocalId, Primitive, TypeId};

impl<'a> Builder<'_, 'a> {
    pub fn local(&self, id: LocalId) -> &'a Local {
        &self.source.expect("only a function of the program has locals").locals[id]
    }

    /// Evaluates an expression, and drops its value.
    pub fn effect(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Constant(_) => {}
            ExprKind::If { .. } | ExprKind::Block(_) | ExprKind::Assign { .. } => self.statement(expr),
            ExprKind::Call { .. } | ExprKind::Apply { .. } => _ = self.call(expr, None),
            ExprKind::Primitive { primitive, arguments } if expr.ty == TypeId::VOID => {
                self.memory_primitive(*primitive, arguments);
            }
            ExprKind::Verbatim { .. }
            | ExprKind::CallUndeclared { .. }
            | ExprKind::Preprocessed { .. }
            | ExprKind::COperator { .. } => self.refuse_c(expr),
            _ if matches!(expr.ty, TypeId::VOID | TypeId::NEVER) => expr.each_child(|operand| self.effect(operand)),
            _ if self.lowering.is_aggregate(expr.ty) => _ = self.place(expr),
            _ => _ = self.scalar(expr),
        }
        if expr.ty == TypeId::NEVER {
            self.leave(End::Unreachable);
        }
    }

    fn refuse_c(&mut self, expr: &Expr) {
        let what = match &expr.kind {
            ExprKind::CallUndeclared { name, .. } => format!("a call of `{name}`, which only a C header declares"),
            ExprKind::Preprocessed { .. } => "a condition for C's preprocessor".into(),
            ExprKind::COperator { .. } => "an operator on types that only C knows".into(),
            _ => "verbatim C".into(),
        };
        self.lowering.refuse(expr.span, &what);
    }

    /// The value of an expression that is no aggregate.
    pub fn scalar(&mut self, expr: &Expr) -> ValueId {
        let shape = self.lowering.shape(expr.ty);
        match &expr.kind {
            _ if expr.ty == TypeId::NEVER => {
                self.effect(expr);
                self.constant(0, shape.ty)
            }
            &ExprKind::Constant(Constant::Address(global, offset)) => {
                let start = self.global(global);
                let place = self.past(start, offset as i64);
                self.address(place)
            }
            ExprKind::Constant(value) => match self.lowering.target_of(value) {
                Some((symbol, _)) => self.symbol(symbol),
                None => {
                    let bits = self.lowering.bits_of(value, expr.ty, expr.span);
                    self.constant(bits as i64, shape.ty)
                }
            },
            &ExprKind::Local(local) if let Storage::Value(value) = self.locals[local] => value,
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field { .. }
            | ExprKind::Element { .. }
            | ExprKind::Deref(_) => {
                let place = self.scalar_place(expr);
                self.load(place, shape)
            }
            ExprKind::AddressOf(place) => {
                let place = self.place(place);
                self.address(place)
            }
            ExprKind::If { condition, then, otherwise } => {
                let [first, second, join] = [(); 3].map(|()| self.new_block());
                self.test(condition, [first, second], first);
                for (arm, next) in [(then, second), (otherwise, join)] {
                    self.function.blocks[self.block].cold |= self.is_rare(arm);
                    let value = self.scalar(arm);
                    self.deliver(value, join, next);
                }
                self.function.add_parameter(join, shape.ty)
            }
            ExprKind::Call { .. } | ExprKind::Apply { .. } => {
                self.call(expr, None).unwrap_or_else(|| self.constant(0, shape.ty))
            }
            ExprKind::Cast(operand) => self.reinterpret(operand, expr.ty),
            ExprKind::Primitive { primitive, arguments } => self.primitive(*primitive, arguments, expr.ty),
            _ => {
                self.refuse_c(expr);
                self.constant(0, shape.ty)
            }
        }
    }

    /// An integer of any type as an `I64`.
    pub fn index(&mut self, index: &Expr) -> ValueId {
        let value = self.scalar(index);
        self.widen(value, self.lowering.shape(index.ty).signed)
    }

    /// What a pointer leads to.
    pub fn pointee(&mut self, pointer: &Expr) -> Place {
        let place = match &pointer.kind {
            ExprKind::AddressOf(place) => self.locate(place),
            _ => Place::at(self.scalar(pointer)),
        };
        Place { volatile: self.lowering.program.pointee_qualifiers(pointer).volatile, ..place }
    }

    /// A place, or else somewhere that holds the expression's value.
    pub fn place(&mut self, expr: &Expr) -> Place {
        let place = self.locate(expr);
        let qualifiers = self.lowering.program.qualifiers(expr, &|local| self.local(local).qualifiers);
        Place { volatile: place.volatile || qualifiers.volatile, ..place }
    }

    fn locate(&mut self, expr: &Expr) -> Place {
        match &expr.kind {
            &ExprKind::Local(local) if let storage @ Storage::Memory(..) = self.locals[local] => self.place_of(storage),
            ExprKind::Global(global) => self.global(*global),
            ExprKind::Deref(pointer) => self.pointee(pointer),
            ExprKind::Field { base, index, .. } if base.ty != TypeId::NEVER => {
                let whole = self.locate(base);
                let offset = self.lowering.record(base.ty).offsets[*index as usize];
                self.past(whole, offset as i64)
            }
            ExprKind::Element { base, index, .. } => {
                let (whole, index, size) = (self.locate(base), self.index(index), self.layout(expr.ty).size);
                self.indexed(whole, index, size)
            }
            ExprKind::Field { base, .. } => self.locate(base),
            ExprKind::Constant(value) => {
                let symbol = self.lowering.constant_symbol(value, expr.ty, expr.span);
                Place::at(self.symbol(symbol))
            }
            ExprKind::Primitive { primitive: Primitive::LoadUnaligned, arguments } => self.pointee(&arguments[0]),
            _ => {
                let layout = self.layout(expr.ty);
                let place = self.temporary(layout);
                self.initialize(place, expr);
                place
            }
        }
    }

    fn scalar_place(&mut self, expr: &Expr) -> Place {
        Place { region: self.lowering.region(expr), ..self.place(expr) }
    }

    /// Stores a value in a place that it cannot read.
    pub fn initialize(&mut self, to: Place, value: &Expr) {
        let layout = self.layout(value.ty);
        let operand = match &value.kind {
            _ if value.ty == TypeId::NEVER => return self.effect(value),
            _ if !self.lowering.is_aggregate(value.ty) => {
                let scalar = self.scalar(value);
                return self.store(to, self.lowering.shape(value.ty).bytes, scalar);
            }
            ExprKind::Constant(Constant::Zero) => return self.zero(to, layout.size),
            ExprKind::Call { .. } | ExprKind::Apply { .. } => {
                self.call(value, Some(to));
                return;
            }
            ExprKind::If { condition, then, otherwise } => {
                let [first, second, join] = [(); 3].map(|()| self.new_block());
                self.test(condition, [first, second], first);
                for (arm, next) in [(then, second), (otherwise, join)] {
                    self.initialize(to, arm);
                    self.jump(join, next);
                }
                return;
            }
            ExprKind::Cast(operand) => operand,
            ExprKind::Primitive { primitive: Primitive::BitCast, arguments } => &arguments[0],
            ExprKind::Verbatim { .. } | ExprKind::CallUndeclared { .. } | ExprKind::COperator { .. } => {
                return self.refuse_c(value);
            }
            _ => {
                let from = self.place(value);
                return self.copy(to, from, layout);
            }
        };
        // A callee may count on its result's own alignment.
        if self.lowering.is_aggregate(operand.ty) && self.layout(operand.ty).alignment > layout.alignment {
            let from = self.place(operand);
            return self.copy(to, from, layout);
        }
        self.initialize(to, operand);
    }

    pub fn assign(&mut self, place: &Expr, value: &Expr) {
        let is_scalar = !self.lowering.is_aggregate(place.ty);
        self.assign_to(|builder| if is_scalar { builder.scalar_place(place) } else { builder.place(place) }, value);
    }

    /// The value comes first, so that no address has to outlive a call in it.
    pub fn assign_to(&mut self, place: impl FnOnce(&mut Self) -> Place, value: &Expr) {
        if !self.lowering.is_aggregate(value.ty) {
            let (scalar, to) = (self.scalar(value), place(self));
            self.store(to, self.lowering.shape(value.ty).bytes, scalar);
        } else if value.as_constant().is_some() {
            let to = place(self);
            self.initialize(to, value);
        } else {
            let (from, to, layout) = (self.place(value), place(self), self.layout(value.ty));
            self.copy(to, from, layout);
        }
    }
}
