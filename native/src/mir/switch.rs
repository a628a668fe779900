//! Turns each switch into a tree of comparisons whose leaves are jump tables.
//!
//! Invariant: afterwards a `Switch` has an `I64` that is one of its keys, and those count up from 0.

use crate::hir::{Binary, BlockId, Condition, Edge, End, Function, Op, Type, Unary, ValueId};
use rustc_hash::FxHashMap;
use smelt_tast::Span;
use std::borrow::Cow;

/// Fewer keys than this are cheaper to compare one by one.
const TABLE_KEYS: usize = 5;
/// The most entries that a table may have for each key.
const SPARSENESS: u64 = 8;

type Key = (i64, u32);

pub fn lower_switches(function: &Function) -> Cow<'_, Function> {
    let mut result = Cow::Borrowed(function);
    for (id, block) in function.blocks.iter() {
        let End::Switch { value, keys, edges } = &block.end else { continue };
        let mut keys = keys.clone();
        keys.sort_by_key(|&(key, _)| key);
        keys.dedup_by_key(|&mut (key, _)| key);
        let default = &function.blocks[edges[edges.len() - 1].to];
        let exhaustive = default.body.is_empty() && matches!(default.end, End::Unreachable);
        let (span, cold) = (block.end_span, block.cold);
        Switch { function: result.to_mut(), value: *value, edges, exhaustive, span, cold }.tree(id, &clusters(&keys));
    }
    result
}

/// Runs that are dense enough for a table, and single keys.
fn clusters(mut keys: &[Key]) -> Vec<&[Key]> {
    let mut clusters = Vec::new();
    while let Some(&(first, _)) = keys.first() {
        let near = |&(count, key): &(usize, &Key)| key.0.abs_diff(first) < SPARSENESS * (count.max(TABLE_KEYS) as u64);
        let dense = keys.iter().enumerate().take_while(near).count();
        let (cluster, rest) = keys.split_at(if dense >= TABLE_KEYS { dense } else { 1 });
        clusters.push(cluster);
        keys = rest;
    }
    clusters
}

struct Switch<'a> {
    function: &'a mut Function,
    value: ValueId,
    edges: &'a [Edge],
    /// The value is always one of the keys.
    exhaustive: bool,
    span: Span,
    cold: bool,
}

impl Switch<'_> {
    fn tree(&mut self, block: BlockId, clusters: &[&[Key]]) {
        self.function.blocks[block].end = match *clusters {
            [] => End::Jump(self.default()),
            [&[(_, edge)]] if self.exhaustive => End::Jump(self.edges[edge as usize].clone()),
            [keys] if self.exhaustive => {
                let index = self.index(block, keys[0].0);
                self.table(block, index, keys)
            }
            [&[(key, edge)], ref rest @ ..] if rest.len() < 3 => {
                let equal = self.compare(block, Condition::Equal, self.value, key);
                End::Branch(equal, [self.edges[edge as usize].clone(), self.subtree(rest)])
            }
            [keys, ref rest @ ..] if rest.len() < 3 => {
                let index = self.index(block, keys[0].0);
                let last = keys[keys.len() - 1].0 - keys[0].0;
                let within = self.compare(block, Condition::LessOrEqual { signed: false }, index, last);
                let inside = self.block();
                self.function.blocks[inside].end = self.table(inside, index, keys);
                End::Branch(within, [Edge::to(inside), self.subtree(rest)])
            }
            _ => {
                let (low, high) = clusters.split_at(clusters.len() / 2);
                let less = self.compare(block, Condition::Less { signed: true }, self.value, high[0][0].0);
                End::Branch(less, [self.subtree(low), self.subtree(high)])
            }
        };
    }

    fn subtree(&mut self, clusters: &[&[Key]]) -> Edge {
        if clusters.is_empty() {
            return self.default();
        }
        let block = self.block();
        self.tree(block, clusters);
        Edge::to(block)
    }

    fn default(&self) -> Edge {
        self.edges[self.edges.len() - 1].clone()
    }

    fn index(&mut self, block: BlockId, first: i64) -> ValueId {
        if first == 0 {
            return self.value;
        }
        let ty = self.function.values[self.value].ty;
        let first = self.function.constant(first, ty);
        self.append(block, Op::Binary(Binary::Subtract, self.value, first), ty)
    }

    fn table(&mut self, block: BlockId, mut value: ValueId, keys: &[Key]) -> End {
        if self.function.values[value].ty == Type::I32 {
            value = self.append(block, Op::Unary(Unary::Extend { bits: 32, signed: false }, value), Type::I64);
        }
        let first = keys[0].0;
        let mut entries = vec![self.edges.len() as u32 - 1; (keys[keys.len() - 1].0 - first) as usize + 1];
        keys.iter().for_each(|&(key, edge)| entries[(key - first) as usize] = edge);
        let (mut edges, mut renumbered) = (Vec::new(), FxHashMap::default());
        let keys = (0..).zip(entries).map(|(key, edge)| {
            let number = renumbered.entry(edge).or_insert_with(|| {
                edges.push(self.edges[edge as usize].clone());
                edges.len() as u32 - 1
            });
            (key, *number)
        });
        End::Switch { value, keys: keys.collect(), edges }
    }

    fn compare(&mut self, block: BlockId, condition: Condition, value: ValueId, key: i64) -> ValueId {
        let key = self.function.constant(key, self.function.values[value].ty);
        self.append(block, Op::Compare(condition, value, key), Type::I32)
    }

    fn append(&mut self, block: BlockId, op: Op, ty: Type) -> ValueId {
        let value = self.function.add_value(op, ty, self.span);
        self.function.blocks[block].body.push(value);
        value
    }

    fn block(&mut self) -> BlockId {
        let id = self.function.add_block();
        let block = &mut self.function.blocks[id];
        (block.end_span, block.cold) = (self.span, self.cold);
        id
    }
}
