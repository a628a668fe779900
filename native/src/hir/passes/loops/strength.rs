//! Turns a product of a loop's counter into a counter of its own. Integers wrap, so the two always agree.

use super::Nest;
use crate::hir::analysis::LoopId;
use crate::hir::passes::edit::Replacements;
use crate::hir::{Binary, Function, Op, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Each takes a register.
const MOST_NEW_COUNTERS: usize = 3;

/// A value that grows by the same step in every turn.
#[derive(Clone, Copy)]
struct Counter {
    start: ValueId,
    step: ValueId,
}

pub fn run(function: &mut Function) -> bool {
    let multiplies = function.values.rows().iter().any(|value| matches!(value.op, Op::Binary(Binary::Multiply, ..)));
    let Some(nest) = multiplies.then(|| Nest::of(function)).flatten() else { return false };
    let mut replacements = Replacements::new(function);
    let mut changed = false;
    for id in nest.leaves(function).collect::<Vec<_>>() {
        changed |= reduce(function, &nest, id, &mut replacements).is_some();
    }
    for &block in nest.graph.order.iter().filter(|_| changed) {
        function.each_use_mut(block, |operand| replacements.update(operand));
    }
    changed
}

fn reduce(function: &mut Function, nest: &Nest, id: LoopId, replacements: &mut Replacements) -> Option<()> {
    let (blocks, header, entry) = (nest.own_blocks.of(id), nest.header(id), (nest.preheader(id), 0));
    let back = nest.only_back_edge(id)?;
    let (mut inside, mut uses) = (FxHashSet::default(), FxHashMap::<ValueId, u32>::default());
    for &block in blocks {
        function.each_definition(block, |value| _ = inside.insert(value));
        function.each_use(block, |value| *uses.entry(value).or_default() += 1);
    }
    // The operand that varies, and the one that does not.
    let operands = |function: &Function, value, wanted| match *function.op(value) {
        Op::Binary(operation, a, b) if operation == wanted && !function.ty(value).is_float() => {
            [(a, b), (b, a)].into_iter().find(|(_, fixed)| !inside.contains(fixed))
        }
        _ => None,
    };
    let mut counters = FxHashMap::default();
    for (index, &parameter) in function.blocks[header].parameters.iter().enumerate() {
        if let Some((from, step)) = operands(function, function.edge(back).arguments[index], Binary::Add) {
            let counter = Counter { start: function.edge(entry).arguments[index], step };
            counters.extend((from == parameter).then_some((parameter, counter)));
        }
    }
    let mut products: Vec<(ValueId, Counter)> = Vec::new();
    for &block in blocks.iter().filter(|&&block| nest.runs_each_turn(id, block)) {
        for instruction in function.blocks[block].body.clone() {
            if let Some((varying, factor)) = operands(function, instruction, Binary::Multiply)
                && let Some(&Counter { start, step }) =
                    counters.get(&varying).filter(|_| products.len() < MOST_NEW_COUNTERS)
            {
                let [start, step] =
                    [start, step].map(|value| function.append_to(entry.0).binary(Binary::Multiply, value, factor));
                products.push((instruction, Counter { start, step }));
            } else if let Some((varying, added)) = operands(function, instruction, Binary::Add)
                && let Some((product, counter)) =
                    products.iter_mut().find(|(product, _)| *product == varying && uses[product] == 1)
            {
                (*product, counter.start) =
                    (instruction, function.append_to(entry.0).binary(Binary::Add, counter.start, added));
            }
        }
    }
    for &(product, Counter { start, step }) in &products {
        let parameter = function.add_parameter(header, function.ty(product));
        let next = function.append_to(back.0).binary(Binary::Add, parameter, step);
        function.edge_mut(entry).arguments.push(start);
        function.edge_mut(back).arguments.push(next);
        replacements.set(product, parameter);
    }
    (!products.is_empty()).then_some(())
}
