//! Checks that a function is well formed.
//!
//! Invariant: it shares no logic with the passes, and so finds dominators in its own plain way.

use super::{Access, Binary, BlockId, Condition, End, Function, Op, Order, Type, Unary, ValueId};
use crate::module::{Module, SymbolKind};
use smelt_tast::Table;

type Checked = Result<(), String>;

/// Blocks and values are named by their ids, which are not the text form's numbers.
pub fn verify(module: &Module, function: &Function) -> Checked {
    let checked = Verifier::new(module, function).and_then(Verifier::run);
    checked.map_err(|fault| format!("in `{}`: {fault}", module.symbols[function.symbol].name))
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    /// Each block that can be reached, and its place in the tree of dominators.
    tree: Table<BlockId, Option<std::ops::Range<usize>>>,
    /// Each value's block, and how many of its instructions have run once the value exists.
    definitions: Table<ValueId, Option<(BlockId, usize)>>,
}

fn require(holds: bool, fault: &str) -> Checked {
    if holds { Ok(()) } else { Err(fault.to_string()) }
}

fn postorder(function: &Function) -> Result<Vec<BlockId>, String> {
    require(!function.blocks.is_empty(), "there is no entry")?;
    let mut seen: Table<BlockId, bool> = function.blocks.ids().map(|block| block == BlockId::ENTRY).collect();
    let (mut order, mut path) = (Vec::new(), vec![(BlockId::ENTRY, 0)]);
    while let Some((block, next)) = path.pop() {
        let Some(edge) = function.blocks[block].end.edges().get(next) else {
            order.push(block);
            continue;
        };
        if edge.to == BlockId::ENTRY || seen.get(edge.to).is_none() {
            return Err(format!("block {} leads to the entry or to no block", block.0));
        }
        path.push((block, next + 1));
        if !std::mem::replace(&mut seen[edge.to], true) {
            path.push((edge.to, 0));
        }
    }
    Ok(order)
}

/// For each block of a postorder, the range of numbers that it and those that it dominates have.
fn dominator_ranges(function: &Function, order: &[BlockId]) -> Vec<std::ops::Range<usize>> {
    let mut indices: Table<BlockId, usize> = function.blocks.ids().map(|_| 0).collect();
    order.iter().enumerate().for_each(|(index, &block)| indices[block] = index);
    let mut sources = vec![Vec::new(); order.len()];
    for (index, &block) in order.iter().enumerate() {
        function.blocks[block].end.edges().iter().for_each(|edge| sources[indices[edge.to]].push(index));
    }
    let entry = order.len() - 1;
    let mut parents = vec![None; order.len()];
    parents[entry] = Some(entry);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for index in (0..entry).rev() {
            let known = sources[index].iter().copied().filter(|&source| parents[source].is_some());
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    (a, b) = (parents[a.min(b)].unwrap_or(entry), a.max(b));
                }
                a
            });
            changed |= std::mem::replace(&mut parents[index], common) != common;
        }
    }
    let mut sizes = vec![1; order.len()];
    (0..entry).for_each(|index| sizes[parents[index].unwrap_or(entry)] += sizes[index]);
    let (mut ranges, mut free) = (vec![0..order.len(); order.len()], vec![1; order.len()]);
    for index in (0..entry).rev() {
        let parent = parents[index].unwrap_or(entry);
        ranges[index] = free[parent]..free[parent] + sizes[index];
        (free[index], free[parent]) = (ranges[index].start + 1, ranges[index].end);
    }
    ranges
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Result<Self, String> {
        let tree = function.blocks.ids().map(|_| None).collect();
        let definitions = function.values.ids().map(|_| None).collect();
        let mut verifier = Verifier { module, function, tree, definitions };
        let order = postorder(function)?;
        for (&id, range) in order.iter().zip(dominator_ranges(function, &order)) {
            verifier.tree[id] = Some(range);
            let block = &function.blocks[id];
            block.parameters.iter().try_for_each(|&parameter| verifier.define(parameter, (id, 0), true))?;
            for (index, &value) in block.body.iter().enumerate() {
                verifier.define(value, (id, index + 1), false)?;
                if let Op::Call(call) = &function.values[value].op {
                    call.results.iter().try_for_each(|&result| verifier.define(result, (id, index + 1), true))?;
                }
            }
        }
        Ok(verifier)
    }

    fn define(&mut self, id: ValueId, place: (BlockId, usize), is_supplied: bool) -> Checked {
        let fault = match self.function.values.get(id) {
            None => "does not exist",
            Some(value) if value.op.is_constant() => "is a constant, yet in a block",
            Some(value) if (value.op == Op::Supplied) != is_supplied => "is the wrong kind of value for its place",
            Some(value) if is_supplied && value.ty == Type::Void => "has no type",
            Some(_) if self.definitions[id].replace(place).is_some() => "is defined twice",
            Some(_) => return Ok(()),
        };
        Err(format!("value {} in block {} {fault}", id.0, place.0.0))
    }

    fn run(self) -> Checked {
        let function = self.function;
        let fits = self.have_types(&function.blocks[BlockId::ENTRY].parameters, &function.signature.parameters);
        require(fits, "the entry's parameters are not the signature's")?;
        let is_aligned = |alignment: u32| alignment.is_power_of_two() && alignment <= 16;
        require(function.slots.rows().iter().all(|slot| is_aligned(slot.alignment)), "a slot has a bad alignment")?;
        for (id, block) in function.blocks.iter().filter(|&(id, _)| self.tree[id].is_some()) {
            for (index, &instruction) in block.body.iter().enumerate() {
                let value = &function.values[instruction];
                let mut checked = Ok(());
                value.op.each_operand(|operand| self.operand(operand, (id, index), &mut checked));
                checked
                    .and_then(|()| require(self.is_typed(&value.op, value.ty), "the types do not fit"))
                    .map_err(|fault| format!("value {} in block {}: {fault}", instruction.0, id.0))?;
            }
            let mut checked = Ok(());
            block.end.each_operand(|operand| self.operand(operand, (id, block.body.len()), &mut checked));
            checked
                .and_then(|()| self.end(&block.end))
                .map_err(|fault| format!("the end of block {}: {fault}", id.0))?;
        }
        Ok(())
    }

    fn operand(&self, id: ValueId, (block, index): (BlockId, usize), checked: &mut Checked) {
        let Some(value) = self.function.values.get(id) else {
            return *checked = Err(format!("there is no value {}", id.0));
        };
        let is_sound = match value.op {
            _ if value.ty == Type::Void => false,
            Op::Constant(bits) => value.ty.bytes() == 8 || bits == i64::from(bits as i32),
            Op::Symbol(symbol, _) => {
                let kind = self.module.symbols.get(symbol).map(|symbol| symbol.kind);
                value.ty == Type::I64 && kind.is_some_and(|kind| kind != SymbolKind::ThreadLocal)
            }
            Op::Slot(slot) => value.ty == Type::I64 && self.function.slots.get(slot).is_some(),
            _ => self.definitions[id].is_some_and(|(home, after)| match (&self.tree[home], &self.tree[block]) {
                (Some(above), Some(below)) if home != block => above.contains(&below.start),
                _ => after <= index,
            }),
        };
        if !is_sound {
            *checked = Err(format!("value {} is malformed or not defined before this use", id.0));
        }
    }

    fn ty(&self, value: ValueId) -> Type {
        self.function.values[value].ty
    }

    fn have_types<T>(&self, values: &[ValueId], expected: &[(Type, T)]) -> bool {
        values.iter().map(|&value| self.ty(value)).eq(expected.iter().map(|&(ty, _)| ty))
    }

    fn is_typed(&self, op: &Op, ty: Type) -> bool {
        let is_integer = |ty| matches!(ty, Type::I32 | Type::I64);
        let is_address = |value| self.ty(value) == Type::I64;
        let moves = |access: &Access, ty: Type| {
            let fits = match is_integer(ty) {
                true => access.bytes.is_power_of_two() && access.bytes <= ty.bytes(),
                false => ty.is_float() && access.bytes == ty.bytes() && access.order != Order::Atomic,
            };
            fits && is_address(access.address)
        };
        match op {
            Op::Supplied | Op::Constant(_) | Op::Symbol(..) | Op::Slot(_) => false,
            &Op::Unary(unary, operand) => {
                let from = self.ty(operand);
                match unary {
                    Unary::Negate => from == ty,
                    Unary::Not | Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros | Unary::SwapBytes => {
                        from == ty && is_integer(ty)
                    }
                    Unary::SquareRoot => from == ty && ty.is_float(),
                    Unary::Extend { bits, .. } => is_integer(from) && is_integer(ty) && matches!(bits, 8 | 16 | 32),
                    Unary::Truncate => (from, ty) == (Type::I64, Type::I32),
                    Unary::BitCast => from != ty && from.bytes() == ty.bytes(),
                    Unary::ConvertFloat => from != ty && from.is_float() && ty.is_float(),
                    Unary::ToFloat => is_integer(from) && ty.is_float(),
                    Unary::ToInteger => from.is_float() && is_integer(ty),
                }
            }
            &Op::Binary(binary, left, right) => {
                let is_alike = self.ty(right) == ty;
                self.ty(left) == ty
                    && match binary {
                        Binary::Add | Binary::Subtract | Binary::Multiply => is_alike,
                        Binary::FloatDivide => is_alike && ty.is_float(),
                        Binary::MultiplyHigh { .. } => is_alike && ty == Type::I64,
                        Binary::Divide { .. } | Binary::Remainder { .. } | Binary::And | Binary::Or | Binary::Xor => {
                            is_alike && is_integer(ty)
                        }
                        Binary::ShiftLeft | Binary::ShiftRight { .. } | Binary::RotateLeft => {
                            is_integer(ty) && is_integer(self.ty(right))
                        }
                    }
            }
            &Op::Compare(condition, left, right) => {
                use Condition::{Equal, Less, LessOrEqual, NotEqual};
                let takes_floats =
                    matches!(condition, Equal | NotEqual | Less { signed: true } | LessOrEqual { signed: true });
                ty == Type::I32 && self.ty(left) == self.ty(right) && (takes_floats || is_integer(self.ty(left)))
            }
            &Op::Select(condition, a, b) => self.ty(condition) == Type::I32 && self.ty(a) == ty && self.ty(b) == ty,
            &Op::ThreadLocal(symbol) => {
                let kind = self.module.symbols.get(symbol).map(|symbol| symbol.kind);
                ty == Type::I64 && kind == Some(SymbolKind::ThreadLocal)
            }
            Op::Load(access) => moves(access, ty),
            Op::Store(access, value) => ty == Type::Void && moves(access, self.ty(*value)),
            &Op::Copy { to, from, .. } => ty == Type::Void && is_address(to) && is_address(from),
            &Op::Zero { to, .. } => ty == Type::Void && is_address(to),
            Op::CompareAndSwap(access, old, new) => {
                let held = self.ty(*old);
                ty == Type::I32 && held == self.ty(*new) && is_integer(held) && moves(access, held)
            }
            Op::Fence => ty == Type::Void,
            Op::Call(call) => {
                ty == Type::Void
                    && is_address(call.callee)
                    && self.have_types(&call.arguments, &call.signature.parameters)
                    && self.have_types(&call.results, &call.signature.results)
            }
        }
    }

    fn end(&self, end: &End) -> Checked {
        for edge in end.edges() {
            let expected = self.function.blocks[edge.to].parameters.iter().map(|&parameter| self.ty(parameter));
            let fits = edge.arguments.iter().map(|&argument| self.ty(argument)).eq(expected);
            require(fits, "an edge's arguments are not its target's parameters")?;
        }
        match end {
            End::Jump(_) | End::Unreachable => Ok(()),
            End::Branch(condition, _) => require(self.ty(*condition) == Type::I32, "the condition is no I32"),
            End::Switch { value, keys, edges } => {
                let ty = self.ty(*value);
                require(!ty.is_float() && !edges.is_empty(), "a switch needs an integer and an edge")?;
                let fits = |&(key, edge): &(i64, u32)| {
                    (edge as usize) < edges.len() && (ty == Type::I64 || key == i64::from(key as i32))
                };
                require(keys.iter().all(fits), "a key does not fit the type, or has no edge")?;
                let distinct: std::collections::BTreeSet<i64> = keys.iter().map(|&(key, _)| key).collect();
                require(distinct.len() == keys.len(), "a key comes twice")
            }
            End::Return(values) => {
                require(self.have_types(values, &self.function.signature.results), "these are not the results")
            }
        }
    }
}
