//! Random values. Most are trees, since selection folds only what has one use.
//!
//! Invariant: nothing traps, no access leaves its area, and neither an address nor the bits of a NaN reach memory.

use smelt_native::hir::Binary::*;
use smelt_native::hir::Type::{F32, F64, I32, I64};
use smelt_native::hir::{Access, Binary, BlockId, Condition, Function, Op, Order, Region, Type, Unary, ValueId};
use smelt_tast::Span;

pub const TYPES: [Type; 6] = [I32, I32, I64, I64, F32, F64];

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    pub fn flip(&mut self) -> bool {
        self.below(2) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Often small, or next to a power of two.
    pub fn bits(&mut self) -> i64 {
        let magnitude = match self.below(5) {
            0 => self.below(3) as i64,
            1 => self.below(25) as i64,
            2 => (1i64 << self.pick(&[7, 8, 12, 15, 16, 31, 32, 63])).wrapping_sub(self.below(2) as i64),
            3 => self.next() as i64 >> self.below(64),
            _ => return self.next() as i64,
        };
        if self.below(4) == 0 { magnitude.wrapping_neg() } else { magnitude }
    }
}

pub struct Builder<'a> {
    pub random: &'a mut Random,
    pub function: Function,
    pub block: BlockId,
    /// The numbers that dominate the block.
    pub scope: Vec<ValueId>,
    /// The addresses of areas.
    pub areas: Vec<ValueId>,
}

impl Builder<'_> {
    pub fn emit(&mut self, op: Op, ty: Type) -> ValueId {
        let value = self.function.add_value(op, ty, Span::NONE);
        self.function.blocks[self.block].body.push(value);
        value
    }

    pub fn with_constant(&mut self, binary: Binary, value: ValueId, bits: i64) -> ValueId {
        let ty = self.function.values[value].ty;
        let constant = self.function.constant(bits, ty);
        self.emit(Op::Binary(binary, value, constant), ty)
    }

    pub fn integer_type(&mut self) -> Type {
        self.random.pick(&[I32, I64])
    }

    pub fn value(&mut self, ty: Type, depth: u32) -> ValueId {
        let op = match self.random.below(if depth == 0 { 5 } else { 14 }) {
            0 => return self.constant(ty),
            1..=3 => {
                let known: Vec<_> =
                    self.scope.iter().copied().filter(|&id| self.function.values[id].ty == ty).collect();
                return if known.is_empty() { self.constant(ty) } else { self.random.pick(&known) };
            }
            4 | 5 => Op::Load(self.access(ty, depth.saturating_sub(1))),
            6 => self.select(ty, depth - 1),
            _ if ty.is_float() => self.float(ty, depth - 1),
            _ => self.integer(ty, depth - 1),
        };
        let value = self.emit(op, ty);
        if self.random.below(8) == 0 {
            self.scope.push(value);
        }
        value
    }

    fn constant(&mut self, ty: Type) -> ValueId {
        let number = self.random.pick(&[0.0, -0.0, 1.0, -2.5, 0.1, 1e30, f64::INFINITY, f64::NAN]);
        let bits = match ty {
            F32 => (number as f32).to_bits().into(),
            F64 => number.to_bits() as i64,
            _ => self.random.bits(),
        };
        self.function.constant(bits, ty)
    }

    /// The value, or 0 for a NaN.
    pub fn observable(&mut self, ty: Type, depth: u32) -> ValueId {
        let value = self.value(ty, depth);
        if !ty.is_float() || self.function.values[value].op.is_constant() {
            return value;
        }
        let (is_number, zero) =
            (self.emit(Op::Compare(Condition::Equal, value, value), I32), self.function.constant(0, ty));
        self.emit(Op::Select(is_number, value, zero), ty)
    }

    pub fn access(&mut self, ty: Type, depth: u32) -> Access {
        let (mut address, mut offset) = (self.random.pick(&self.areas), self.random.below(96) as i32);
        if depth > 0 && self.random.flip() {
            let (index, bias) = (self.value(I64, depth - 1), self.random.pick(&[0, 0, 3, -2]));
            let index = self.with_constant(And, index, 7);
            let index = if bias == 0 { index } else { self.with_constant(Add, index, bias) };
            let shift = self.random.below(5) as i64;
            offset -= (bias << shift) as i32;
            let index = match self.random.flip() {
                true => self.with_constant(ShiftLeft, index, shift),
                false => self.with_constant(Multiply, index, 1 << shift),
            };
            let (left, right) = if self.random.flip() { (address, index) } else { (index, address) };
            address = self.emit(Op::Binary(Add, left, right), I64);
        }
        if self.random.below(4) == 0 {
            let far = self.random.pick(&[8, -300, 5000, 1 << 24, i32::MAX - 200]);
            (address, offset) = (self.with_constant(Add, address, far.into()), offset - far);
        }
        let narrow = !ty.is_float() && self.random.flip();
        let bytes = if narrow { self.random.pick(&[1, 2, 4]) } else { ty.bytes() };
        let order = if self.random.below(10) == 0 { Order::Volatile } else { Order::Plain };
        Access { address, offset, bytes, signed: !ty.is_float() && self.random.flip(), order, region: Region::ANY }
    }

    pub fn condition(&mut self, depth: u32) -> ValueId {
        match self.random.below(8) {
            0 => self.value(I32, depth),
            1 => {
                let (inner, zero) = (self.condition(depth), self.function.constant(0, I32));
                let condition = self.random.pick(&[Condition::Equal, Condition::NotEqual]);
                self.emit(Op::Compare(condition, inner, zero), I32)
            }
            choice => {
                let op = self.comparison(depth);
                let value = self.emit(op, I32);
                if choice == 2 { self.with_constant(Xor, value, 1) } else { value }
            }
        }
    }

    fn comparison(&mut self, depth: u32) -> Op {
        use Condition::*;
        let ty = self.random.pick(&TYPES);
        let signed = ty.is_float() || self.random.flip();
        let orders = [Equal, NotEqual, Less { signed }, LessOrEqual { signed }];
        let overflows = [AddOverflows { signed }, SubtractOverflows { signed }, MultiplyOverflows { signed }];
        let choices: &[_] = if ty.is_float() || self.random.below(5) > 0 { &orders } else { &overflows };
        let (condition, left) = (self.random.pick(choices), self.value(ty, depth));
        let right = match self.random.below(4) {
            0 => self.function.constant(0, ty),
            1 => self.constant(ty),
            _ => self.value(ty, depth),
        };
        Op::Compare(condition, left, right)
    }

    fn select(&mut self, ty: Type, depth: u32) -> Op {
        let (yes, no) = (self.value(ty, depth), self.value(ty, depth));
        let (left, right) = if self.random.flip() { (yes, no) } else { (no, yes) };
        match self.random.below(3) {
            0 => Op::Select(self.emit(Op::Compare(Condition::Less { signed: true }, left, right), I32), yes, no),
            _ => Op::Select(self.condition(depth), yes, no),
        }
    }

    fn float(&mut self, ty: Type, depth: u32) -> Op {
        let (integer, same_size, other) =
            (self.integer_type(), if ty == F32 { I32 } else { I64 }, if ty == F32 { F64 } else { F32 });
        match self.random.below(8) {
            0 => Op::Unary(self.random.pick(&[Unary::Negate, Unary::SquareRoot]), self.value(ty, depth)),
            1 => Op::Unary(Unary::BitCast, self.value(same_size, depth)),
            2 => Op::Unary(Unary::ConvertFloat, self.value(other, depth)),
            3 | 4 => Op::Unary(Unary::ToFloat, self.value(integer, depth)),
            _ => Op::Binary(
                self.random.pick(&[Add, Subtract, Multiply, FloatDivide]),
                self.value(ty, depth),
                self.value(ty, depth),
            ),
        }
    }

    fn integer(&mut self, ty: Type, depth: u32) -> Op {
        let (signed, either) = (self.random.flip(), self.integer_type());
        match self.random.below(16) {
            0 => {
                use Unary::*;
                Op::Unary(
                    self.random.pick(&[Negate, Not, CountOnes, LeadingZeros, TrailingZeros, SwapBytes]),
                    self.value(ty, depth),
                )
            }
            1..=3 => {
                Op::Unary(Unary::Extend { bits: self.random.pick(&[8, 16, 32, 32]), signed }, self.value(either, depth))
            }
            4 if ty == I32 => Op::Unary(Unary::Truncate, self.value(I64, depth)),
            4 => Op::Binary(MultiplyHigh { signed }, self.value(ty, depth), self.value(ty, depth)),
            5 if signed => Op::Unary(Unary::BitCast, self.observable(if ty == I32 { F32 } else { F64 }, depth)),
            5 => {
                let (whole, float) = (self.value(either, depth), self.random.pick(&[F32, F64]));
                let small = self.emit(Op::Unary(Unary::Extend { bits: 16, signed: true }, whole), either);
                Op::Unary(Unary::ToInteger, self.emit(Op::Unary(Unary::ToFloat, small), float))
            }
            6 => {
                // Neither 0 nor -1.
                let divisor = self.value(ty, depth);
                let divisor = self.with_constant(Or, divisor, 2);
                let divisor = self.with_constant(And, divisor, !4);
                Op::Binary(self.random.pick(&[Divide { signed }, Remainder { signed }]), self.value(ty, depth), divisor)
            }
            7 | 8 => {
                let shift = self.random.pick(&[ShiftLeft, ShiftLeft, ShiftRight { signed }, RotateLeft]);
                let small = self.random.below(5) as i64;
                let count =
                    if self.random.flip() { self.function.constant(small, either) } else { self.value(either, depth) };
                Op::Binary(shift, self.value(ty, depth), count)
            }
            9 if ty == I32 => self.comparison(depth),
            choice => {
                let (binary, left) =
                    (self.random.pick(&[Add, Add, Subtract, Multiply, And, And, Or, Xor]), self.value(ty, depth));
                Op::Binary(binary, left, if choice < 12 { self.constant(ty) } else { self.value(ty, depth) })
            }
        }
    }
}
