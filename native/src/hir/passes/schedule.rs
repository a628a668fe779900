//! Which functions refer to which, and what follows from that.

use super::alias::{Aliases, Root};
use crate::hir::analysis::{Graph, filled};
use crate::hir::{Function, Op};
use crate::module::{Data, Module, Scope, SymbolId, SymbolKind};
use smelt_tast::Table;

/// What the whole module does with one symbol.
#[derive(Clone, Copy, Default)]
pub struct Usage<'a> {
    pub data: Option<&'a Data>,
    pub mentions: u32,
    /// Its address may be in memory, or in hands outside the module.
    pub is_exposed: bool,
}

fn mentioned(function: &Function) -> impl Iterator<Item = SymbolId> {
    function
        .values
        .rows()
        .iter()
        .filter_map(|value| if let Op::Symbol(symbol, _) = value.op { Some(symbol) } else { None })
}

/// The symbols that others know, or that data points to.
fn always_needed(module: &Module) -> impl Iterator<Item = SymbolId> {
    let linked = module.symbols.iter().filter(|(_, symbol)| symbol.scope != Scope::Local).map(|(id, _)| id);
    linked.chain(module.data.iter().flat_map(|data| &data.pointers).map(|pointer| pointer.symbol))
}

fn indices(module: &Module, functions: &[Function]) -> Table<SymbolId, Option<usize>> {
    let mut indices = filled(module.symbols.len(), None);
    functions.iter().enumerate().for_each(|(index, function)| indices[function.symbol] = Some(index));
    indices
}

pub fn usage<'a>(module: &'a Module, functions: &[Function]) -> Table<SymbolId, Usage<'a>> {
    let mut usage: Table<SymbolId, Usage> = filled(module.symbols.len(), Usage::default());
    module.data.iter().for_each(|data| usage[data.symbol].data = Some(data));
    always_needed(module).for_each(|symbol| usage[symbol].is_exposed = true);
    for function in functions {
        let mut may_expose = false;
        for symbol in mentioned(function) {
            let usage = &mut usage[symbol];
            usage.mentions += 1;
            usage.is_exposed |= usage.data.is_some_and(|data| data.read_only);
            may_expose |= !usage.is_exposed && module.symbols[symbol].kind == SymbolKind::Data;
        }
        if may_expose {
            for root in Aliases::of(function, &Graph::of(function).order).exposed {
                if let Root::Symbol(symbol) = root {
                    usage[symbol].is_exposed |= usage[symbol].data.is_some();
                }
            }
        }
    }
    usage
}

/// Each function's height: more than that of each that it mentions, but for one mention in every cycle.
pub fn heights(module: &Module, functions: &[Function]) -> Vec<u32> {
    let indices = indices(module, functions);
    let callees = |index: usize| mentioned(&functions[index]).filter_map(|symbol| indices[symbol]);
    let (mut heights, mut is_seen) = (vec![0; functions.len()], vec![false; functions.len()]);
    for first in 0..functions.len() {
        let mut path = Vec::from_iter((!std::mem::replace(&mut is_seen[first], true)).then(|| (first, callees(first))));
        while let Some((index, rest)) = path.last_mut() {
            if let Some(callee) = rest.find(|&callee| !is_seen[callee]) {
                is_seen[callee] = true;
                path.push((callee, callees(callee)));
            } else {
                heights[*index] = 1 + callees(*index).map(|callee| heights[callee]).max().unwrap_or(0);
                path.pop();
            }
        }
    }
    heights
}

/// The functions are compact, so that they mention only what they use.
pub fn drop_unused(module: &Module, functions: &mut Vec<Function>) {
    let mut unneeded = indices(module, functions);
    let mut pending: Vec<SymbolId> = always_needed(module).collect();
    while let Some(symbol) = pending.pop() {
        pending.extend(unneeded[symbol].take().into_iter().flat_map(|index| mentioned(&functions[index])));
    }
    functions.retain(|function| unneeded[function.symbol].is_none());
}
