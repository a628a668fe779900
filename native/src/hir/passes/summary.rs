//! What a caller needs to know of a function.

use super::Context;
use super::alias::{Aliases, Root};
use crate::hir::{BlockId, End, Function, Op, Order};

const LOOP: usize = 30;

/// What a call that returns has done to memory outside the callee's frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purity {
    Pure,
    Reads,
    Writes,
}

#[derive(Clone, Copy)]
pub struct Summary {
    pub purity: Purity,
    /// Roughly its instructions, of which a cold block counts for little.
    pub size: usize,
    pub frame_size: u64,
    pub is_recursive: bool,
}

impl Summary {
    /// The function is tidy and compact.
    pub fn of(function: &Function, context: &Context) -> Summary {
        let blocks: Vec<BlockId> = function.blocks.ids().collect();
        let aliases = Aliases::of(function, &blocks);
        let outside = |address, purity| match aliases.run(function, address, 0).root {
            Some(Root::Slot(_)) => Purity::Pure,
            _ => purity,
        };
        let frame_size = function.slots.rows().iter().map(|slot| u64::from(slot.size)).sum();
        let mut summary = Summary { purity: Purity::Pure, size: 0, frame_size, is_recursive: false };
        for (id, block) in function.blocks.iter() {
            // A call is little beside a loop.
            summary.size += LOOP * block.end.edges().iter().filter(|edge| edge.to <= id).take(1).count();
            let mut size = usize::from(!matches!(block.end, End::Jump(_) | End::Return(_)));
            for op in block.body.iter().map(|&instruction| function.op(instruction)) {
                size += if let Op::Call(call) = op { 2 + call.arguments.len() } else { 1 };
                let purity = match *op {
                    Op::Call(ref call) if *function.op(call.callee) == Op::Symbol(function.symbol, 0) => {
                        summary.is_recursive = true;
                        Purity::Pure
                    }
                    _ if matches!(block.end, End::Unreachable) => Purity::Pure,
                    Op::Call(ref call) => context.purity(function, call),
                    Op::Load(access) if access.order == Order::Plain => outside(access.address, Purity::Reads),
                    Op::Store(access, _) if access.order == Order::Plain => outside(access.address, Purity::Writes),
                    Op::Copy { to, from, .. } => outside(to, Purity::Writes).max(outside(from, Purity::Reads)),
                    Op::Zero { to, .. } => outside(to, Purity::Writes),
                    _ if op.has_effect() => Purity::Writes,
                    _ => Purity::Pure,
                };
                summary.purity = summary.purity.max(purity);
            }
            summary.size += if block.cold { size.div_ceil(4) } else { size };
        }
        summary
    }
}
