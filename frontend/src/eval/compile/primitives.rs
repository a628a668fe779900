//! Chooses instructions for primitives.

use super::Compiler;
use super::locals::Binding;
use super::places::Location;
use crate::eval::bytecode::{Op, Pc, Register, Width};
use crate::eval::collect::Holds;
use crate::eval::word::{Word, scalar_of};
use smelt_tast::{Expr, Primitive, Scalar, TypeId};

fn width_of(scalar: Scalar) -> Option<Width> {
    match scalar {
        Scalar::Integer { bits, signed } => Some(Width { unused: 64 - bits, signed }),
        Scalar::Boolean => Some(Width { unused: 63, signed: false }),
        Scalar::Float { .. } => None,
    }
}

impl Compiler<'_> {
    /// Whether a primitive is a comparison that a jump makes.
    pub(super) fn is_jump(&self, primitive: Primitive, arguments: &[Expr]) -> bool {
        match primitive {
            Primitive::Equal | Primitive::NotEqual => !self.is_float(&arguments[0]),
            Primitive::Less | Primitive::LessOrEqual | Primitive::Greater | Primitive::GreaterOrEqual => true,
            _ => matches!(primitive, Primitive::Identical | Primitive::AddOverflows),
        }
    }

    fn is_float(&self, expr: &Expr) -> bool {
        matches!(self.program.types.scalar(expr.ty), Some(Scalar::Float { .. }))
    }

    pub(super) fn compare(&mut self, primitive: Primitive, arguments: &[Expr], sense: bool, target: Pc) {
        let mut pair = [self.borrow(&arguments[0], &arguments[1..]), self.borrow(&arguments[1], [])];
        if primitive == Primitive::AddOverflows
            && let Some(width) = scalar_of(self.program, arguments[0].ty).and_then(width_of)
        {
            let [left, right] = pair.map(|each| self.register(each));
            return self.emit(Op::JumpIfSumFits { left, right, width, sense: !sense, target });
        }
        if let Primitive::Equal | Primitive::NotEqual | Primitive::Identical = primitive {
            let equal = sense != (primitive == Primitive::NotEqual);
            let op = match pair {
                [other, Binding::Constant(right)] | [Binding::Constant(right), other] => {
                    let left = self.register(other);
                    if equal { Op::JumpIfIs { left, right, target } } else { Op::JumpIfIsNot { left, right, target } }
                }
                _ => {
                    let [left, right] = pair.map(|each| self.register(each));
                    if equal {
                        Op::JumpIfEqual { left, right, target }
                    } else {
                        Op::JumpIfNotEqual { left, right, target }
                    }
                }
            };
            return self.emit(op);
        }

        let or_equal = matches!(primitive, Primitive::LessOrEqual | Primitive::GreaterOrEqual);
        if let Primitive::Greater | Primitive::GreaterOrEqual = primitive {
            pair.reverse();
        }
        if self.is_float(&arguments[0]) {
            let [left, right] = pair.map(|each| self.register(each));
            return self.emit(Op::JumpIfLessFloat { left, right, or_equal, sense, target });
        }
        // Among integers, `a <= b` is the opposite of `b < a`.
        if or_equal {
            pair.reverse();
        }
        let less = sense != or_equal;
        let unsigned = scalar_of(self.program, arguments[0].ty) == Some(Scalar::Integer { bits: 64, signed: false });
        let bounded = |left, right, under| match under {
            true => Op::JumpIfUnder { left, right, target },
            false => Op::JumpIfAtLeast { left, right, target },
        };
        let op = match pair {
            [other, Binding::Constant(bound)] if !unsigned => bounded(self.register(other), bound as i64, less),
            [Binding::Constant(bound), other] if !unsigned && bound as i64 != i64::MAX => {
                bounded(self.register(other), bound as i64 + 1, !less)
            }
            _ => {
                let [left, right] = pair.map(|each| self.register(each));
                match (unsigned, less) {
                    (false, true) => Op::JumpIfLess { left, right, target },
                    (false, false) => Op::JumpIfNotLess { left, right, target },
                    (true, true) => Op::JumpIfBelow { left, right, target },
                    (true, false) => Op::JumpIfNotBelow { left, right, target },
                }
            }
        };
        self.emit(op);
    }

    pub(super) fn primitive(&mut self, primitive: Primitive, arguments: &[Expr], ty: TypeId, to: Register) {
        let program = self.program;
        let first = arguments.first().map_or(TypeId::VOID, |first| first.ty);
        let pointee = program.types.pointee(first).unwrap_or(TypeId::VOID);
        let at = |base| Location::Raw { base, offset: 0 };
        match (primitive, scalar_of(program, first)) {
            (Primitive::Convert | Primitive::BitCast, _) => self.cast(primitive, &arguments[0], ty, to),
            // Of a ref, which is no scalar.
            (Primitive::Offset, None) => {
                let ([base, index], stride) = (self.operands(arguments), self.size(pointee).max(1));
                self.emit(Op::Index { to, base, index, stride });
            }
            (Primitive::Offset, _) => {
                let (stride, width) = (self.size(pointee).max(1), self.pointer_width());
                let base = self.operand(&arguments[0], &arguments[1..]);
                let op = match self.borrow(&arguments[1], []) {
                    Binding::Constant(count) => {
                        Op::AddConstant { to, left: base, right: count.wrapping_mul(stride.into()), width }
                    }
                    count => Op::Offset { to, base, index: self.register(count), stride, width },
                };
                self.emit(op);
            }
            (Primitive::Distance, _) => {
                let [left, right] = self.operands(arguments);
                let width = Width { signed: true, ..self.pointer_width() };
                let left = self.compute(Holds::Bits, |to| Op::Subtract { to, left, right, width });
                let stride = self.size(pointee).max(1);
                let right = self.register(Binding::Constant(stride.into()));
                let scalar = Scalar::Integer { bits: 64, signed: true };
                self.emit(Op::Binary { to, left, right, primitive: Primitive::Divide, scalar });
            }
            // There is one thread, and a block has no alignment to keep.
            (Primitive::LoadUnaligned | Primitive::AtomicLoad, _) => {
                let [base] = self.operands(arguments);
                self.load(to, at(base), pointee);
            }
            (Primitive::StoreUnaligned | Primitive::AtomicStore, _) => {
                let [base, from] = self.operands(arguments);
                self.store(at(base), pointee, from);
            }
            (Primitive::CompareAndSwap, _) => {
                let [base, right, from] = self.operands(arguments);
                let (left, target) = (self.temporary(), self.label());
                self.load(left, at(base), pointee);
                self.emit(Op::JumpIfNotEqual { left, right, target });
                self.store(at(base), pointee, from);
                self.place_label(target);
                let scalar = Scalar::Integer { bits: 64, signed: false };
                self.emit(Op::Binary { to, left, right, primitive: Primitive::Equal, scalar });
            }
            (Primitive::Fence, _) => {}
            (Primitive::Length, _) => {
                let [object] = self.operands(arguments);
                self.emit(Op::Length { to, object });
            }
            (Primitive::SmallValue, _) => {
                let [from] = self.operands(arguments);
                self.emit(Op::ShiftRightBy { to, from, count: 1, signed: true });
            }
            (Primitive::SmallInteger, _) => {
                let [from] = self.operands(arguments);
                self.emit(Op::SmallInteger { to, from });
            }
            // The table has the primitives on scalars first.
            (_, Some(scalar)) if (primitive as u8) < Primitive::Convert as u8 => match arguments {
                [_] => {
                    let [from] = self.operands(arguments);
                    self.emit(Op::Unary { to, from, primitive, scalar });
                }
                _ => self.arithmetic(primitive, scalar, arguments, to),
            },
            _ => {
                let call = self.arguments(None, arguments, to);
                self.emit(match primitive {
                    Primitive::CopyElements => Op::CopyElements { call },
                    _ => Op::Primitive { call, primitive },
                });
            }
        }
    }

    fn arithmetic(&mut self, primitive: Primitive, scalar: Scalar, arguments: &[Expr], to: Register) {
        let left = self.operand(&arguments[0], &arguments[1..]);
        let right = self.borrow(&arguments[1], []);
        let width = width_of(scalar);
        if let (Binding::Constant(right), Some(width)) = (right, width)
            && let Some(op) = with_constant(primitive, width, to, left, right)
        {
            return self.emit(op);
        }
        let (right, is_double) = (self.register(right), scalar == Scalar::Float { bits: 64 });
        self.emit(match (primitive, width) {
            (Primitive::Add | Primitive::AddExact, Some(width)) => Op::Add { to, left, right, width },
            (Primitive::Subtract | Primitive::SubtractExact, Some(width)) => Op::Subtract { to, left, right, width },
            (Primitive::Multiply, Some(width)) => Op::Multiply { to, left, right, width },
            (Primitive::Divide | Primitive::Remainder, Some(width)) => {
                Op::Divide { to, left, right, width, wants_remainder: primitive == Primitive::Remainder }
            }
            (Primitive::And, Some(_)) => Op::And { to, left, right },
            (Primitive::Or, Some(_)) => Op::Or { to, left, right },
            (Primitive::Xor, Some(_)) => Op::Xor { to, left, right },
            (Primitive::Add, _) if is_double => Op::AddFloat { to, left, right },
            (Primitive::Subtract, _) if is_double => Op::SubtractFloat { to, left, right },
            (Primitive::Multiply, _) if is_double => Op::MultiplyFloat { to, left, right },
            (Primitive::Divide, _) if is_double => Op::DivideFloat { to, left, right },
            _ => Op::Binary { to, left, right, primitive, scalar },
        });
    }

    fn cast(&mut self, primitive: Primitive, value: &Expr, ty: TypeId, to: Register) {
        let from = self.operand(value, []);
        match (scalar_of(self.program, value.ty), scalar_of(self.program, ty)) {
            (Some(source), Some(result)) => self.emit(match (width_of(source), width_of(result)) {
                (Some(_), Some(width)) => Op::Wrap { to, from, width },
                _ if primitive == Primitive::Convert => Op::Convert { to, from, source, result },
                _ => Op::BitCast { to, from, source, result },
            }),
            (Some(_), None) => {
                let size = self.size(ty);
                let block = self.compute(Holds::Reference, |to| Op::NewVariable { to, ty, size });
                self.store(Location::block(block), value.ty, from);
                self.copy(to, block);
            }
            (None, _) => self.load(to, Location::block(from), ty),
        }
    }
}

fn with_constant(primitive: Primitive, width: Width, to: Register, left: Register, right: Word) -> Option<Op> {
    let count = right as u8 & if width.unused == 0 { 63 } else { 31 };
    Some(match primitive {
        Primitive::Add | Primitive::AddExact => Op::AddConstant { to, left, right, width },
        Primitive::Subtract | Primitive::SubtractExact => {
            Op::AddConstant { to, left, right: right.wrapping_neg(), width }
        }
        Primitive::Multiply => Op::MultiplyConstant { to, left, right, width },
        Primitive::And => Op::AndConstant { to, left, right },
        Primitive::ShiftLeft => Op::ShiftLeftBy { to, from: left, count, width },
        Primitive::ShiftRight => Op::ShiftRightBy { to, from: left, count, signed: width.signed },
        _ => return None,
    })
}
