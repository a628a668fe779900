//! Shapes in HIR that a processor's selection may look for.

use super::{InstructionSet, Selector};
use crate::hir::{Access, Binary, Op, ValueId};

impl<P: InstructionSet> Selector<'_, P> {
    /// The same address, with the constants that were added to it moved into the offset.
    pub fn displaced(&self, mut address: ValueId, mut offset: i32) -> (ValueId, i32) {
        while let Some(&Op::Binary(Binary::Add, base, added)) = self.sole(address)
            && let Some(Ok(added)) = self.constant(added).map(i32::try_from)
            && let Some(sum) = offset.checked_add(added)
        {
            (address, offset) = (base, sum);
        }
        (address, offset)
    }

    /// One load that does for the value and the extension of its low bytes. A loaded sign cannot stop halfway.
    pub fn extending_load(&self, value: ValueId, bytes: u8, signed: bool) -> Option<Access> {
        match self.load(value)? {
            access if access.bytes >= bytes => Some(Access { bytes, signed, ..access }),
            access => (signed || !access.signed).then_some(access),
        }
    }

    /// What is shifted left by a constant, or multiplied by a power of two, and by how many bits.
    pub fn scaled(&self, value: ValueId) -> Option<(ValueId, u8)> {
        let (ty, &Op::Binary(op, inner, amount)) = (self.ty(value), self.op(value)) else { return None };
        let amount = self.constant(amount).filter(|_| self.is_as_frequent(value) && !ty.is_float())?;
        match op {
            Binary::ShiftLeft => Some((inner, amount as u8 % (8 * ty.bytes()))),
            Binary::Multiply if amount > 0 && amount.count_ones() == 1 => Some((inner, amount.ilog2() as u8)),
            _ => None,
        }
    }
}

/// The offsets and sizes of the fewest accesses that cover so many bytes. The last may overlap the one before it.
pub fn pieces(size: u32, widest: u8) -> impl Iterator<Item = (u32, u8)> {
    let whole = u32::from(widest).min(1 << size.max(1).ilog2());
    (0..size).step_by(whole as usize).map(move |offset| {
        let bytes = whole.min((size - offset).next_power_of_two());
        (offset.min(size - bytes), bytes as u8)
    })
}
