//! Adds instructions and blocks to one function.

use super::memory::Storage;
use super::{Lowering, Shape};
use crate::hir::{self, Binary, BlockId, Condition, Edge, End, Op, Type, Unary, ValueId};
use crate::module::SymbolId;
use rustc_hash::FxHashMap;
use smelt_tast::{Function, Inlining, LabelId, LocalId, Span, Table};
use std::rc::Rc;

pub struct Builder<'l, 'a> {
    pub lowering: &'l mut Lowering<'a>,
    pub source: Option<&'a Function>,
    pub function: hir::Function,
    pub plan: Rc<super::abi::Plan>,
    pub block: BlockId,
    pub span: Span,
    /// Whether new blocks are cold.
    pub cold: bool,
    pub frame_size: u64,
    pub locals: Table<LocalId, Storage>,
    pub labels: FxHashMap<LabelId, BlockId>,
    /// The step and the exit of each open loop, innermost last.
    pub loops: Vec<[BlockId; 2]>,
    /// Where the caller wants a result that fits in no registers.
    pub result_address: Option<ValueId>,
}

impl<'l, 'a> Builder<'l, 'a> {
    pub fn new(lowering: &'l mut Lowering<'a>, symbol: SymbolId, plan: Rc<super::abi::Plan>, span: Span) -> Self {
        let mut function = hir::Function {
            symbol,
            span,
            signature: plan.signature.clone(),
            inlining: Inlining::IfWorthIt,
            blocks: Table::default(),
            values: Table::default(),
            slots: Table::default(),
            variables: Vec::new(),
        };
        let block = function.add_block();
        plan.signature.parameters.iter().for_each(|&(ty, _)| _ = function.add_parameter(block, ty));
        let (source, cold, frame_size, locals, labels, loops, result_address) = Default::default();
        Builder {
            lowering,
            source,
            function,
            plan,
            block,
            span,
            cold,
            frame_size,
            locals,
            labels,
            loops,
            result_address,
        }
    }

    /// Empties the blocks that nothing leads to, where operands may have any type.
    pub fn finish(mut self) -> hir::Function {
        let blocks = &mut self.function.blocks;
        let mut reached: Table<BlockId, bool> = blocks.ids().map(|_| false).collect();
        let mut pending = vec![BlockId::ENTRY];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                pending.extend(blocks[block].end.edges().iter().map(|edge| edge.to));
            }
        }
        for block in blocks.ids().filter(|&block| !reached[block]) {
            blocks[block].body.clear();
            blocks[block].end = End::Unreachable;
        }
        self.function
    }

    pub fn new_block(&mut self) -> BlockId {
        let block = self.function.add_block();
        self.function.blocks[block].cold = self.cold;
        block
    }

    /// Ends the block, and goes on in `next`.
    pub fn end(&mut self, end: End, next: BlockId) {
        let block = &mut self.function.blocks[self.block];
        (block.end, block.end_span) = (end, self.span);
        self.block = next;
    }

    /// Ends the block, and goes on in one that nothing leads to.
    pub fn leave(&mut self, end: End) {
        let next = self.new_block();
        self.end(end, next);
    }

    pub fn jump(&mut self, to: BlockId, next: BlockId) {
        self.end(End::Jump(Edge::to(to)), next);
    }

    pub fn branch(&mut self, condition: ValueId, targets: [BlockId; 2], next: BlockId) {
        self.end(End::Branch(condition, targets.map(Edge::to)), next);
    }

    /// Jumps to a block of one parameter.
    pub fn deliver(&mut self, value: ValueId, to: BlockId, next: BlockId) {
        self.end(End::Jump(Edge { to, arguments: vec![value] }), next);
    }

    pub fn emit(&mut self, op: Op, ty: Type) -> ValueId {
        let is_placed = !op.is_constant();
        let value = self.function.add_value(op, ty, self.span);
        if is_placed {
            self.function.blocks[self.block].body.push(value);
        }
        value
    }

    pub fn type_of(&self, value: ValueId) -> Type {
        self.function.values[value].ty
    }

    pub fn constant(&mut self, bits: i64, ty: Type) -> ValueId {
        self.function.constant(bits, ty)
    }

    pub fn float(&mut self, value: f64, ty: Type) -> ValueId {
        self.constant(if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 }, ty)
    }

    pub fn unary(&mut self, operation: Unary, operand: ValueId, ty: Type) -> ValueId {
        self.emit(Op::Unary(operation, operand), ty)
    }

    pub fn binary(&mut self, operation: Binary, left: ValueId, right: ValueId) -> ValueId {
        self.emit(Op::Binary(operation, left, right), self.type_of(left))
    }

    pub fn with_constant(&mut self, operation: Binary, left: ValueId, right: i64) -> ValueId {
        let right = self.constant(right, self.type_of(left));
        self.binary(operation, left, right)
    }

    pub fn compare(&mut self, condition: Condition, left: ValueId, right: ValueId) -> ValueId {
        self.emit(Op::Compare(condition, left, right), Type::I32)
    }

    pub fn select(&mut self, condition: ValueId, then: ValueId, otherwise: ValueId) -> ValueId {
        self.emit(Op::Select(condition, then, otherwise), self.type_of(then))
    }

    /// Makes the bits above a narrow integer's what its sign demands.
    pub fn wrap(&mut self, value: ValueId, shape: Shape) -> ValueId {
        let extend = Unary::Extend { bits: shape.bits(), signed: shape.signed };
        if shape.is_narrow() { self.unary(extend, value, Type::I32) } else { value }
    }

    /// An integer as an `I64`.
    pub fn widen(&mut self, value: ValueId, signed: bool) -> ValueId {
        match self.function.as_constant(value) {
            _ if self.type_of(value) == Type::I64 => value,
            Some(bits) => self.constant(if signed { bits } else { (bits as u32).into() }, Type::I64),
            None => self.unary(Unary::Extend { bits: 32, signed }, value, Type::I64),
        }
    }
}
