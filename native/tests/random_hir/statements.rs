//! Random effects and control flow.

use crate::expressions::{Builder, Random, TYPES};
use crate::{AREA, MEMORY};
use smelt_native::hir::Type::{F32, F64, I32, I64, Void};
use smelt_native::hir::*;
use smelt_native::module::SymbolId;
use smelt_tast::{Inlining, Span};
use std::sync::Arc;

/// Only these first functions are called by the others.
const LEAVES: usize = 4;
const DEPTH: u32 = 3;

/// No C convention, but it uses only registers that all of them let a call destroy. An area comes first.
fn signature() -> Arc<Signature> {
    let (register, stack) = (Location::Register, |offset, bytes| Location::Stack { offset, bytes });
    Arc::new(Signature {
        parameters: vec![
            (I64, register(2)),
            (I32, register(1)),
            (F64, register(1)),
            (I64, stack(0, 8)),
            (F32, stack(8, 4)),
        ],
        results: vec![(I64, register(0)), (F64, register(0))],
        stack_size: 16,
        stack_alignment: 8,
    })
}

fn builder(random: &mut Random, symbol: SymbolId, signature: Arc<Signature>) -> Builder<'_> {
    let (blocks, values, slots, variables) = Default::default();
    let inlining = Inlining::Never;
    let mut function = Function { symbol, span: Span::NONE, signature, inlining, blocks, values, slots, variables };
    let block = function.add_block();
    Builder { random, function, block, scope: Vec::new(), areas: Vec::new() }
}

pub fn function(random: &mut Random, symbols: &[SymbolId], index: usize) -> Function {
    let mut builder = builder(random, symbols[index], signature());
    builder.scope =
        signature().parameters.iter().map(|&(ty, _)| builder.function.add_parameter(BlockId::ENTRY, ty)).collect();
    let (passed, named) = (builder.scope.remove(0), builder.area(index));
    let size = builder.random.pick(&[AREA as u32, 4096, 70_000]);
    let slot = builder.function.slots.push(Slot { size, alignment: 16 });
    let slot = builder.function.add_value(Op::Slot(slot), I64, Span::NONE);
    builder.areas = vec![passed, named, slot];
    builder.copy_area(slot, passed);
    builder.statements(10, 2, if index < LEAVES { &[] } else { &symbols[..LEAVES] });
    let results = [I64, F64].map(|ty| builder.value(ty, DEPTH));
    // Keeping so much alive to the end forces spills.
    for value in builder.scope.clone() {
        builder.scope = vec![value];
        builder.change_in_place();
    }
    for offset in (0..AREA as i32).step_by(8) {
        let at =
            |address| Access { address, offset, bytes: 8, signed: false, order: Order::Plain, region: Region::ANY };
        let [old, local] = [passed, slot].map(|area| builder.emit(Op::Load(at(area)), I64));
        let sum = builder.emit(Op::Binary(Binary::Add, old, local), I64);
        builder.emit(Op::Store(at(passed), sum), Void);
    }
    builder.end(End::Return(results.into()));
    builder.function
}

pub fn caller(random: &mut Random, symbol: SymbolId, callees: &[SymbolId]) -> Function {
    let mut builder = builder(random, symbol, Arc::default());
    for (index, &callee) in callees.iter().enumerate() {
        builder.areas = vec![builder.area(index)];
        builder.call(callee);
        builder.scope.clear();
    }
    builder.end(End::Return(Vec::new()));
    builder.function
}

impl Builder<'_> {
    fn area(&mut self, index: usize) -> ValueId {
        self.function.add_value(Op::Symbol(MEMORY, (index * AREA) as i32), I64, Span::NONE)
    }

    fn copy_area(&mut self, to: ValueId, from: ValueId) {
        for offset in [0, AREA as i64 / 2] {
            let [to, from] = [to, from].map(|area| self.with_constant(Binary::Add, area, offset));
            self.emit(Op::Copy { to, from, size: AREA as u32 / 2 }, Void);
        }
    }

    fn end(&mut self, end: End) {
        self.function.blocks[self.block].end = end;
    }

    fn statements(&mut self, count: usize, nesting: u32, callees: &[SymbolId]) {
        for _ in 0..count {
            let ty = self.random.pick(&TYPES);
            match self.random.below(if nesting == 0 { 10 } else { 15 }) {
                0..=2 => {
                    let (value, access) = (self.observable(ty, DEPTH), self.access(ty, 2));
                    self.emit(Op::Store(access, value), Void);
                }
                3 | 4 => self.change_in_place(),
                5 => self.bulk(),
                6 => self.atomic(),
                7 if !callees.is_empty() => {
                    let callee = self.random.pick(callees);
                    self.call(callee);
                }
                7..=9 => {
                    let value = self.value(ty, DEPTH);
                    self.scope.push(value);
                }
                10 | 11 => {
                    let condition = self.condition(2);
                    self.fork(2, nesting - 1, callees, |edges| End::Branch(condition, edges.try_into().unwrap()));
                }
                12 => self.checked_arithmetic(),
                13 => self.switch(nesting - 1, callees),
                _ => self.repeat(nesting - 1, callees),
            }
        }
    }

    fn change_in_place(&mut self) {
        let ty = self.integer_type();
        let access = self.access(ty, 1);
        let (old, other) = (self.emit(Op::Load(access), ty), self.value(ty, 1));
        let binary = self.random.pick(&[Binary::Add, Binary::Subtract, Binary::And, Binary::Or, Binary::Xor]);
        let (left, right) = if self.random.flip() { (old, other) } else { (other, old) };
        let new = self.emit(Op::Binary(binary, left, right), ty);
        self.emit(Op::Store(access, new), Void);
    }

    fn bulk(&mut self) {
        let size = 1 + self.random.below(64) as u32;
        let [to, from] = [0, 128].map(|half| {
            let (area, offset) = (self.random.pick(&self.areas), half + self.random.below(64) as i64);
            self.with_constant(Binary::Add, area, offset)
        });
        let op = if self.random.below(4) == 0 { Op::Zero { to, size } } else { Op::Copy { to, from, size } };
        self.emit(op, Void);
    }

    fn atomic(&mut self) {
        let (address, offset) = (self.random.pick(&self.areas), 8 * self.random.below(16) as i32);
        let bytes = self.random.pick(&[1, 2, 4, 8]);
        let ty = if bytes == 8 { I64 } else { I32 };
        let access = Access { address, offset, bytes, signed: false, order: Order::Atomic, region: Region::ANY };
        let (old, new) = (self.emit(Op::Load(access), ty), self.value(ty, 1));
        let expected = if self.random.flip() { old } else { self.with_constant(Binary::Xor, old, 1) };
        match self.random.below(4) {
            0 => _ = self.emit(Op::Store(access, new), Void),
            1 => _ = self.emit(Op::Fence, Void),
            _ => {
                let swapped = self.emit(Op::CompareAndSwap(access, expected, new), I32);
                self.scope.push(swapped);
            }
        }
    }

    fn call(&mut self, callee: SymbolId) {
        let signature = signature();
        let mut arguments = vec![self.areas[0]];
        arguments.extend(signature.parameters[1..].iter().map(|&(ty, _)| self.value(ty, 1)));
        let results: Vec<_> =
            signature.results.iter().map(|&(ty, _)| self.function.add_value(Op::Supplied, ty, Span::NONE)).collect();
        let callee = self.function.add_value(Op::Symbol(callee, 0), I64, Span::NONE);
        self.scope.extend(&results);
        self.emit(Op::Call(Box::new(Call { callee, signature, arguments, results })), Void);
    }

    /// A block with parameters of random types.
    fn meeting(&mut self) -> BlockId {
        let block = self.function.add_block();
        for _ in 0..self.random.below(4) {
            self.function.add_parameter(block, self.random.pick(&TYPES));
        }
        block
    }

    fn edge(&mut self, to: BlockId) -> Edge {
        let parameters = self.function.blocks[to].parameters.clone();
        Edge {
            to,
            arguments: parameters.iter().map(|&parameter| self.value(self.function.values[parameter].ty, 1)).collect(),
        }
    }

    fn enter(&mut self, block: BlockId) {
        self.block = block;
        self.scope.extend(&self.function.blocks[block].parameters);
    }

    /// Some of the ways are bare edges.
    fn fork(&mut self, ways: usize, nesting: u32, callees: &[SymbolId], end: impl FnOnce(Vec<Edge>) -> End) {
        let (start, join) = (self.block, self.meeting());
        let mut edges = Vec::new();
        for _ in 0..ways {
            if self.random.below(3) == 0 {
                edges.push(self.edge(join));
                continue;
            }
            let (arm, known) = (self.function.add_block(), self.scope.len());
            self.function.blocks[arm].cold = self.random.below(5) == 0;
            self.enter(arm);
            self.statements(if ways == 2 { 2 } else { 1 }, nesting, callees);
            let onward = self.edge(join);
            self.end(End::Jump(onward));
            self.scope.truncate(known);
            self.block = start;
            edges.push(Edge::to(arm));
        }
        self.end(end(edges));
        self.enter(join);
    }

    fn switch(&mut self, nesting: u32, callees: &[SymbolId]) {
        let (ty, ways) = (self.integer_type(), 1 + self.random.below(4));
        let (value, first) = (self.value(ty, 1), self.random.bits());
        let value = self.with_constant(Binary::And, value, 15);
        let value = self.with_constant(Binary::Add, value, first);
        let mut keys: Vec<i64> =
            (0..self.random.below(16)).map(|_| first.wrapping_add(self.random.below(16) as i64)).collect();
        keys.extend((0..self.random.below(6)).map(|_| self.random.bits()));
        let distinct: std::collections::BTreeSet<i64> = keys.into_iter().map(|key| ty.wrap(key)).collect();
        let keys = distinct.into_iter().map(|key| (key, self.random.below(ways) as u32)).collect();
        self.fork(ways, nesting, callees, |edges| End::Switch { value, keys, edges });
    }

    /// The result is computed before the check or after it.
    fn checked_arithmetic(&mut self) {
        let (ty, signed) = (self.integer_type(), self.random.flip());
        let (binary, condition) = self.random.pick(&[
            (Binary::Add, Condition::AddOverflows { signed }),
            (Binary::Subtract, Condition::SubtractOverflows { signed }),
            (Binary::Multiply, Condition::MultiplyOverflows { signed }),
        ]);
        let (left, right, fallback) = (self.value(ty, 1), self.value(ty, 1), self.value(ty, 1));
        let early = self.random.flip().then(|| self.emit(Op::Binary(binary, left, right), ty));
        let overflows = self.emit(Op::Compare(condition, left, right), I32);
        let (fits, join) = (self.function.add_block(), self.function.add_block());
        self.function.add_parameter(join, ty);
        self.end(End::Branch(overflows, [Edge { to: join, arguments: vec![fallback] }, Edge::to(fits)]));
        self.enter(fits);
        let result = early.unwrap_or_else(|| self.emit(Op::Binary(binary, left, right), ty));
        self.end(End::Jump(Edge { to: join, arguments: vec![result] }));
        self.enter(join);
    }

    /// A few turns, with the test at the top or at the bottom.
    fn repeat(&mut self, nesting: u32, callees: &[SymbolId]) {
        let (header, exit, ty) = (self.meeting(), self.function.add_block(), self.integer_type());
        let mut first = self.edge(header);
        first.arguments.push(self.function.constant(0, ty));
        let counter = self.function.add_parameter(header, ty);
        self.end(End::Jump(first));
        self.enter(header);
        let (known, limit) = (self.scope.len(), self.function.constant(self.random.below(4) as i64, ty));
        let (goes_on, at_top) =
            (Op::Compare(Condition::Less { signed: self.random.flip() }, counter, limit), self.random.flip());
        if at_top {
            let (goes_on, body) = (self.emit(goes_on.clone(), I32), self.function.add_block());
            self.end(End::Branch(goes_on, [Edge::to(body), Edge::to(exit)]));
            self.enter(body);
        }
        self.statements(3, nesting, callees);
        let mut again = self.edge(header);
        *again.arguments.last_mut().unwrap() = self.with_constant(Binary::Add, counter, 1);
        if at_top {
            self.end(End::Jump(again));
            self.scope.truncate(known);
        } else {
            let goes_on = self.emit(goes_on, I32);
            self.end(End::Branch(goes_on, [again, Edge::to(exit)]));
        }
        self.enter(exit);
    }
}
