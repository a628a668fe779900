//! Inlines every function that asks always to be, from the outermost inwards and before any pass.
//!
//! The ordinary inliner finishes each callee first, which for a chain of thousands of spliced `Code`s would optimise
//! the innermost thousands of times. Here the work is in proportion to the result.
//!
//! Invariant: no function that is always inlined leads back to itself through others like it.

use super::edit::Replacements;
use super::{inline, tidy};
use crate::hir::{BlockId, Call, End, Function, Op};
use crate::module::SymbolId;
use rustc_hash::FxHashMap;
use smelt_tast::Inlining;

/// Answers the functions that are left.
pub fn run(functions: Vec<Function>) -> Vec<Function> {
    let (inlined, mut left): (Vec<_>, Vec<_>) = functions.into_iter().partition(|it| it.inlining == Inlining::Always);
    let inlined: FxHashMap<SymbolId, Function> = inlined.into_iter().map(|it| (it.symbol, it)).collect();
    let mut next = 0;
    while let Some(function) = left.get_mut(next) {
        for symbol in flatten(function, &inlined) {
            if left.iter().all(|each| each.symbol != symbol) {
                left.push(Function { inlining: Inlining::Never, ..inlined[&symbol].clone() });
            }
        }
        next += 1;
    }
    left
}

/// Answers the callees that do not fit their calls.
fn flatten(function: &mut Function, inlined: &FxHashMap<SymbolId, Function>) -> Vec<SymbolId> {
    let (mut replacements, mut unfit) = (Replacements::new(function), Vec::new());
    // Each block, with the first of its instructions that has not been looked at.
    let mut pending: Vec<(BlockId, usize)> = function.blocks.ids().map(|block| (block, 0)).collect();
    while let Some((mut block, first)) = pending.pop() {
        let end = std::mem::replace(&mut function.blocks[block].end, End::Unreachable);
        let mut rest: Vec<_> = function.blocks[block].body.drain(first..).rev().collect();
        while let Some(instruction) = rest.pop() {
            if let Op::Call(call) = function.op(instruction)
                && let &Op::Symbol(symbol, 0) = function.op(call.callee)
                && let Some(callee) = inlined.get(&symbol)
            {
                if inline::fits(callee, call) {
                    let (call, start) = (Call::clone(call), function.blocks[block].body.len());
                    replacements.extend(function);
                    let next = inline::splice(function, block, call, callee, &mut replacements);
                    if next == block {
                        rest.extend(function.blocks[block].body.drain(start..).rev());
                    } else {
                        pending.push((std::mem::replace(&mut block, next), start));
                        pending.extend((next.0 + 1..function.blocks.next_id().0).map(|added| (BlockId(added), 0)));
                    }
                    continue;
                }
                unfit.push(symbol);
            }
            function.blocks[block].body.push(instruction);
        }
        function.blocks[block].end = end;
    }
    function.blocks.ids().for_each(|block| function.each_use_mut(block, |operand| replacements.update(operand)));
    tidy::run(function);
    unfit
}
