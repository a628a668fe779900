//! The primitives on scalars and raw memory, in terms of operations on 32 and 64 bits.

use super::Shape;
use super::builder::Builder;
use crate::hir::{Access, Binary, Condition, Op, Order, Type, Unary, ValueId};
use smelt_tast::{Expr, Primitive, TypeId};

impl Builder<'_, '_> {
    pub fn primitive(&mut self, primitive: Primitive, arguments: &[Expr], ty: TypeId) -> ValueId {
        let shape = self.lowering.shape(ty);
        if let Some(never) = arguments.iter().find(|argument| argument.ty == TypeId::NEVER) {
            return self.scalar(never);
        }
        match (primitive, arguments) {
            (Primitive::Convert, [operand]) => self.convert(operand, ty),
            (Primitive::BitCast, [operand]) => self.reinterpret(operand, ty),
            (Primitive::LoadUnaligned, [pointer]) => {
                let place = self.pointee(pointer);
                self.load(place, shape)
            }
            (Primitive::AtomicLoad, [pointer]) => {
                let access = self.atomic(pointer, ty);
                self.emit(Op::Load(access), shape.ty)
            }
            (Primitive::CompareAndSwap, [pointer, expected, new]) => {
                let op = Op::CompareAndSwap(self.atomic(pointer, new.ty), self.scalar(expected), self.scalar(new));
                self.emit(op, Type::I32)
            }
            (Primitive::Offset, [pointer, count]) => {
                let (start, count, size) = (self.pointee(pointer), self.index(count), self.stride(pointer.ty));
                let place = self.indexed(start, count, size);
                self.address(place)
            }
            (Primitive::Distance, [left, right]) => {
                let (size, left, right) = (self.stride(left.ty), self.scalar(left), self.scalar(right));
                let bytes = self.binary(Binary::Subtract, left, right);
                if size.is_power_of_two() {
                    self.with_constant(Binary::ShiftRight { signed: true }, bytes, size.ilog2().into())
                } else {
                    self.with_constant(Binary::Divide { signed: true }, bytes, size as i64)
                }
            }
            (Primitive::Not, [operand]) if ty == TypeId::BOOLEAN => {
                let operand = self.scalar(operand);
                self.with_constant(Binary::Xor, operand, 1)
            }
            (_, [operand]) => {
                let operand = self.scalar(operand);
                self.unary_primitive(primitive, operand, shape)
            }
            (_, [left, right]) => {
                let (shape, left, right) = (self.lowering.shape(left.ty), self.scalar(left), self.scalar(right));
                self.binary_primitive(primitive, left, right, shape)
            }
            _ => unreachable!("lowering leaves no {primitive:?}"),
        }
    }

    /// One of those with no result.
    pub fn memory_primitive(&mut self, primitive: Primitive, arguments: &[Expr]) {
        match (primitive, arguments) {
            (Primitive::StoreUnaligned, [pointer, value]) => self.assign_to(|builder| builder.pointee(pointer), value),
            (Primitive::AtomicStore, [pointer, value]) => {
                let op = Op::Store(Access { signed: false, ..self.atomic(pointer, value.ty) }, self.scalar(value));
                self.emit(op, Type::Void);
            }
            (Primitive::Fence, []) => _ = self.emit(Op::Fence, Type::Void),
            _ => arguments.iter().for_each(|argument| self.effect(argument)),
        }
    }

    fn atomic(&mut self, pointer: &Expr, ty: TypeId) -> Access {
        let shape = self.lowering.shape(ty);
        Access { order: Order::Atomic, ..self.pointee(pointer).access(shape.bytes, shape.signed && shape.is_narrow()) }
    }

    fn stride(&mut self, pointer: TypeId) -> u64 {
        match self.lowering.program.types.pointee(pointer) {
            Some(TypeId::VOID) | None => 1,
            Some(pointee) => self.layout(pointee).size.max(1),
        }
    }

    /// An integer with zeros above its own bits.
    fn pattern(&mut self, value: ValueId, shape: Shape) -> ValueId {
        if shape.signed { self.wrap(value, Shape { signed: false, ..shape }) } else { value }
    }

    fn unary_primitive(&mut self, primitive: Primitive, operand: ValueId, shape: Shape) -> ValueId {
        let unused_bits = i64::from(shape.ty.bytes() - shape.bytes) * 8;
        let (operation, operand) = match primitive {
            Primitive::Negate => (Unary::Negate, operand),
            Primitive::Not => (Unary::Not, operand),
            Primitive::SquareRoot => (Unary::SquareRoot, operand),
            Primitive::SwapBytes => (Unary::SwapBytes, operand),
            Primitive::CountOnes => (Unary::CountOnes, self.pattern(operand, shape)),
            Primitive::LeadingZeros => (Unary::LeadingZeros, self.pattern(operand, shape)),
            Primitive::TrailingZeros if shape.is_narrow() => {
                (Unary::TrailingZeros, self.with_constant(Binary::Or, operand, 1 << shape.bits()))
            }
            Primitive::TrailingZeros => (Unary::TrailingZeros, operand),
            _ => unreachable!("lowering leaves no {primitive:?}"),
        };
        let result = self.unary(operation, operand, shape.ty);
        match primitive {
            _ if !shape.is_narrow() => result,
            Primitive::LeadingZeros => self.with_constant(Binary::Subtract, result, unused_bits),
            Primitive::SwapBytes => {
                self.with_constant(Binary::ShiftRight { signed: shape.signed }, result, unused_bits)
            }
            _ => self.wrap(result, shape),
        }
    }

    fn binary_primitive(&mut self, primitive: Primitive, left: ValueId, right: ValueId, shape: Shape) -> ValueId {
        let signed = shape.signed;
        let wrapping = match primitive {
            Primitive::Add => Binary::Add,
            Primitive::Subtract => Binary::Subtract,
            Primitive::Multiply => Binary::Multiply,
            Primitive::ShiftLeft => Binary::ShiftLeft,
            Primitive::Divide if shape.ty.is_float() => Binary::FloatDivide,
            Primitive::Divide | Primitive::Remainder => return self.divide(primitive, left, right, shape),
            Primitive::AddExact => return self.binary(Binary::Add, left, right),
            Primitive::SubtractExact => return self.binary(Binary::Subtract, left, right),
            Primitive::And => return self.binary(Binary::And, left, right),
            Primitive::Or => return self.binary(Binary::Or, left, right),
            Primitive::Xor => return self.binary(Binary::Xor, left, right),
            Primitive::ShiftRight => return self.binary(Binary::ShiftRight { signed }, left, right),
            Primitive::RotateLeft => return self.rotate(left, right, shape),
            Primitive::MultiplyHigh => return self.multiply_high(left, right, shape),
            Primitive::Equal => return self.compare(Condition::Equal, left, right),
            Primitive::NotEqual => return self.compare(Condition::NotEqual, left, right),
            Primitive::Less => return self.compare(Condition::Less { signed }, left, right),
            Primitive::LessOrEqual => return self.compare(Condition::LessOrEqual { signed }, left, right),
            Primitive::Greater => return self.compare(Condition::Less { signed }, right, left),
            Primitive::GreaterOrEqual => return self.compare(Condition::LessOrEqual { signed }, right, left),
            _ => return self.overflows(primitive, left, right, shape),
        };
        let result = self.binary(wrapping, left, right);
        self.wrap(result, shape)
    }

    fn overflows(&mut self, primitive: Primitive, left: ValueId, right: ValueId, shape: Shape) -> ValueId {
        let signed = shape.signed;
        let (operation, condition) = match primitive {
            Primitive::AddOverflows => (Binary::Add, Condition::AddOverflows { signed }),
            Primitive::SubtractOverflows => (Binary::Subtract, Condition::SubtractOverflows { signed }),
            Primitive::MultiplyOverflows => (Binary::Multiply, Condition::MultiplyOverflows { signed }),
            _ => unreachable!("lowering leaves no {primitive:?}"),
        };
        if !shape.is_narrow() {
            return self.compare(condition, left, right);
        }
        let exact = self.binary(operation, left, right);
        let wrapped = self.wrap(exact, shape);
        self.compare(Condition::NotEqual, exact, wrapped)
    }

    /// The minimum over -1 would trap, so that divisor gives way to 1.
    fn divide(&mut self, primitive: Primitive, left: ValueId, right: ValueId, shape: Shape) -> ValueId {
        let (signed, is_quotient) = (shape.signed, primitive == Primitive::Divide);
        let operation = if is_quotient { Binary::Divide { signed } } else { Binary::Remainder { signed } };
        if !signed || shape.is_narrow() || self.function.as_constant(right).is_some_and(|divisor| divisor != -1) {
            let result = self.binary(operation, left, right);
            return if signed && is_quotient { self.wrap(result, shape) } else { result };
        }
        let [minus_one, one] = [-1, 1].map(|value| self.constant(value, shape.ty));
        let negates = self.compare(Condition::Equal, right, minus_one);
        let divisor = self.select(negates, one, right);
        let dividend = if is_quotient {
            let negated = self.unary(Unary::Negate, left, shape.ty);
            self.select(negates, negated, left)
        } else {
            left
        };
        self.binary(operation, dividend, divisor)
    }

    fn rotate(&mut self, value: ValueId, count: ValueId, shape: Shape) -> ValueId {
        if !shape.is_narrow() {
            return self.binary(Binary::RotateLeft, value, count);
        }
        let (pattern, bits) = (self.pattern(value, shape), i64::from(shape.bits()));
        let count = self.with_constant(Binary::And, count, bits - 1);
        let shifted = self.binary(Binary::ShiftLeft, pattern, count);
        let carried = self.with_constant(Binary::ShiftRight { signed: false }, shifted, bits);
        let rotated = self.binary(Binary::Or, shifted, carried);
        self.wrap(rotated, shape)
    }

    fn multiply_high(&mut self, left: ValueId, right: ValueId, shape: Shape) -> ValueId {
        let signed = shape.signed;
        if shape.ty == Type::I64 {
            return self.binary(Binary::MultiplyHigh { signed }, left, right);
        }
        let (left, right) = (self.widen(left, signed), self.widen(right, signed));
        let product = self.binary(Binary::Multiply, left, right);
        let high = self.with_constant(Binary::ShiftRight { signed }, product, shape.bits().into());
        self.unary(Unary::Truncate, high, Type::I32)
    }
}
