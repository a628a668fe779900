//! Small tools that the passes share.

use crate::hir::{Access, Binary, BlockId, Edge, Function, Op, Order, Region, Slot, Type, Unary, ValueId};
use smelt_tast::{Span, Table};

impl Type {
    pub(super) fn bits(self) -> u32 {
        u32::from(self.bytes()) * 8
    }

    /// The integer type that holds so many bytes.
    pub(super) fn holding(bytes: u8) -> Type {
        if bytes == 8 { Type::I64 } else { Type::I32 }
    }

    /// The bits as a constant of this type holds them.
    pub fn wrap(self, bits: i64) -> i64 {
        if self.bytes() == 4 { i64::from(bits as i32) } else { bits }
    }

    /// A constant of this type as an unsigned number.
    pub(super) fn unsigned(self, bits: i64) -> u64 {
        if self.bytes() == 4 { u64::from(bits as u32) } else { bits as u64 }
    }
}

impl Access {
    pub(super) fn plain(address: ValueId, offset: i32, bytes: u8) -> Access {
        Access { address, offset, bytes, signed: false, order: Order::Plain, region: Region::ANY }
    }
}

impl Function {
    pub(super) fn op(&self, value: ValueId) -> &Op {
        &self.values[value].op
    }

    pub(super) fn ty(&self, value: ValueId) -> Type {
        self.values[value].ty
    }

    pub(super) fn edge(&self, (from, index): (BlockId, usize)) -> &Edge {
        &self.blocks[from].end.edges()[index]
    }

    pub(super) fn edge_mut(&mut self, (from, index): (BlockId, usize)) -> &mut Edge {
        &mut self.blocks[from].end.edges_mut()[index]
    }

    /// Answers its address.
    pub(super) fn add_slot(&mut self, size: u32, alignment: u32) -> ValueId {
        let slot = self.slots.push(Slot { size, alignment });
        self.add_value(Op::Slot(slot), Type::I64, Span::NONE)
    }

    /// A quick test, which is exact when the blocks are numbered in order.
    pub(super) fn may_loop(&self) -> bool {
        self.blocks.iter().any(|(id, block)| block.end.edges().iter().any(|edge| edge.to <= id))
    }

    /// The number of instructions in these blocks, their ends included.
    pub(super) fn size_of(&self, blocks: &[BlockId]) -> usize {
        blocks.iter().map(|&block| self.blocks[block].body.len() + 1).sum()
    }

    pub(super) fn each_definition(&self, block: BlockId, mut visit: impl FnMut(ValueId)) {
        self.blocks[block].parameters.iter().copied().for_each(&mut visit);
        for &instruction in &self.blocks[block].body {
            visit(instruction);
            if let Op::Call(call) = self.op(instruction) {
                call.results.iter().copied().for_each(&mut visit);
            }
        }
    }

    pub(super) fn each_use(&self, block: BlockId, mut visit: impl FnMut(ValueId)) {
        self.blocks[block].body.iter().for_each(|&instruction| self.op(instruction).each_operand(&mut visit));
        self.blocks[block].end.each_operand(visit);
    }

    pub(super) fn each_use_mut(&mut self, block: BlockId, mut visit: impl FnMut(&mut ValueId)) {
        let block = &mut self.blocks[block];
        block.body.iter().for_each(|&instruction| self.values[instruction].op.each_operand_mut(&mut visit));
        block.end.each_operand_mut(visit);
    }

    /// Makes a block's body anew. `rewrite` gets each old instruction, and keeps it or writes others.
    pub(super) fn rewrite(&mut self, block: BlockId, mut rewrite: impl FnMut(&mut Writer, ValueId)) {
        let body = std::mem::take(&mut self.blocks[block].body);
        self.blocks[block].body.reserve(body.len());
        for instruction in body {
            let span = self.values[instruction].span;
            rewrite(&mut Writer { function: self, block, span }, instruction);
        }
    }

    pub(super) fn append_to(&mut self, block: BlockId) -> Writer<'_> {
        Writer { span: self.blocks[block].end_span, function: self, block }
    }
}

/// Adds instructions at the end of a block.
pub struct Writer<'a> {
    pub function: &'a mut Function,
    block: BlockId,
    span: Span,
}

impl Writer<'_> {
    pub fn keep(&mut self, instruction: ValueId) {
        self.function.blocks[self.block].body.push(instruction);
    }

    pub fn emit(&mut self, op: Op, ty: Type) -> ValueId {
        let instruction = self.function.add_value(op, ty, self.span);
        self.keep(instruction);
        instruction
    }

    pub fn unary(&mut self, operation: Unary, operand: ValueId, ty: Type) -> ValueId {
        self.emit(Op::Unary(operation, operand), ty)
    }

    pub fn binary(&mut self, operation: Binary, left: ValueId, right: ValueId) -> ValueId {
        self.emit(Op::Binary(operation, left, right), self.function.ty(left))
    }

    pub fn with_constant(&mut self, operation: Binary, left: ValueId, right: i64) -> ValueId {
        let right = self.function.constant(right, self.function.ty(left));
        self.binary(operation, left, right)
    }

    pub fn load(&mut self, address: ValueId, ty: Type) -> ValueId {
        self.emit(Op::Load(Access::plain(address, 0, ty.bytes())), ty)
    }

    pub fn store(&mut self, address: ValueId, value: ValueId) {
        self.emit(Op::Store(Access::plain(address, 0, self.function.ty(value).bytes()), value), Type::Void);
    }

    /// What a load of this type would find after a store of the value, with the same access.
    pub fn reload(&mut self, stored: ValueId, access: Access, ty: Type) -> ValueId {
        let steps = reloading(self.function.ty(stored), access, ty);
        steps.into_iter().flatten().fold(stored, |value, (operation, ty)| self.unary(operation, value, ty))
    }
}

/// The steps from a stored value to what a load of the same bytes finds.
pub fn reloading(stored: Type, access: Access, loaded: Type) -> [Option<(Unary, Type)>; 3] {
    if stored == loaded && access.bytes == loaded.bytes() {
        return [None; 3];
    }
    let [from, to] = [stored, loaded].map(|ty| Type::holding(ty.bytes()));
    let resize = match access.bytes < to.bytes() {
        true => Some(Unary::Extend { bits: access.bytes * 8, signed: access.signed }),
        false => (from != to).then_some(Unary::Truncate),
    };
    [
        stored.is_float().then_some((Unary::BitCast, from)),
        resize.map(|operation| (operation, to)),
        loaded.is_float().then_some((Unary::BitCast, loaded)),
    ]
}

/// Values that give way to others. It knows nothing of values newer than itself.
pub struct Replacements(Table<ValueId, ValueId>);

impl Replacements {
    pub fn new(function: &Function) -> Replacements {
        Replacements(function.values.ids().collect())
    }

    /// Makes room for the values that the function has gained.
    pub fn extend(&mut self, function: &Function) {
        (self.0.len()..function.values.len()).for_each(|_| _ = self.0.push(self.0.next_id()));
    }

    pub fn set(&mut self, old: ValueId, new: ValueId) {
        self.0[old] = self.get(new);
    }

    pub fn get(&self, mut value: ValueId) -> ValueId {
        while let Some(&next) = self.0.get(value).filter(|&&next| next != value) {
            value = next;
        }
        value
    }

    pub fn update(&self, value: &mut ValueId) {
        *value = self.get(*value);
    }
}
