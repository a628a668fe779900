//! A function's parameters, and its locals in their blocks.
//!
//! Invariant: a block's code is that of the spans within it, so it lies within its parent's and apart from its siblings'.

use super::{Describer, address, expression};
use crate::code::Code;
use crate::hir::Variable;
use gimli::DwTag;
use gimli::write::{AttributeValue, Range, RangeList, UnitEntryId};
use rustc_hash::FxHashSet;
use smelt_tast::Span;
use std::cmp::Reverse;

/// The variables that go out of scope together. One that repeats a name starts a block of its own.
struct Block<'a> {
    span: Span,
    parent: Option<usize>,
    variables: Vec<&'a (Variable, i32)>,
    names: FxHashSet<&'a str>,
    code: Vec<(u32, u32)>,
}

impl Describer<'_> {
    pub(super) fn add_variables(&mut self, function: UnitEntryId, code: &Code, rows: &[(u32, Span)]) {
        let (parameters, locals): (Vec<_>, _) = code.variables.iter().partition(|(variable, _)| variable.is_parameter);
        for parameter in parameters {
            self.add_variable(function, gimli::DW_TAG_formal_parameter, parameter);
        }
        let mut blocks = nest(locals);
        let ends = rows.iter().skip(1).map(|row| row.0).chain([code.bytes.len() as u32]);
        let last = blocks.iter().map(|block| block.span).max_by_key(|span| span.end);
        let whole = rows.first().zip(last).map_or(Span::NONE, |(first, last)| first.1.through(last));
        let mut place = Span::NONE;
        for (&(start, span), end) in rows.iter().zip(ends) {
            // A macro's template lies elsewhere, and runs where it was used.
            place = if whole.contains(span) { span } else { place };
            cover(&mut blocks, place, start, end);
        }

        let start = self.compiled.sections[code.symbol].offset;
        let mut entries = Vec::new();
        for block in &blocks {
            let parent = block.parent.map_or(function, |parent| entries[parent]);
            if block.code.is_empty() {
                entries.push(parent);
                continue;
            }
            let entry = self.dwarf.unit.add(parent, gimli::DW_TAG_lexical_block);
            entries.push(entry);
            if let [(begin, end)] = block.code[..] {
                self.set_extent(entry, address(code.symbol, begin), (end - begin).into());
            } else {
                // They count from the start of the unit, which is that of the text.
                let range =
                    |&(begin, end)| Range::OffsetPair { begin: start + u64::from(begin), end: start + u64::from(end) };
                let ranges = self.dwarf.unit.ranges.add(RangeList(block.code.iter().map(range).collect()));
                self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
            }
            block.variables.iter().for_each(|local| self.add_variable(entry, gimli::DW_TAG_variable, local));
        }
    }

    fn add_variable(&mut self, parent: UnitEntryId, tag: DwTag, (variable, offset): &(Variable, i32)) {
        let entry = self.add_named(parent, tag, &variable.name);
        self.set_type(entry, variable.ty);
        self.set(entry, gimli::DW_AT_location, expression(|place| place.op_fbreg((*offset).into())));
    }
}

/// In the order of their starts, so each follows its parent.
fn nest(mut locals: Vec<&(Variable, i32)>) -> Vec<Block<'_>> {
    locals.sort_by_key(|(Variable { scope, .. }, _)| (scope.file, scope.start, Reverse(scope.end)));
    let mut blocks: Vec<Block> = Vec::new();
    for local @ (Variable { name, scope, .. }, _) in locals {
        let parent = innermost(&blocks, blocks.len(), Span { end: scope.start + 1, ..*scope });
        // What starts in a block lies in it, though the two ends were found in different ways.
        for index in outwards(&blocks, parent).collect::<Vec<_>>() {
            blocks[index].span.end = blocks[index].span.end.max(scope.end);
        }
        match parent.map(|parent| &mut blocks[parent]) {
            Some(block) if block.span.end == scope.end && !block.names.contains(&**name) => {
                block.names.insert(name);
                block.variables.push(local);
            }
            _ => {
                let names = FxHashSet::from_iter([&**name]);
                blocks.push(Block { span: *scope, parent, variables: vec![local], names, code: Vec::new() });
            }
        }
    }
    blocks
}

/// Of the first `count` blocks, none of which starts after the span.
fn innermost(blocks: &[Block], count: usize, span: Span) -> Option<usize> {
    outwards(blocks, count.checked_sub(1)).find(|&index| blocks[index].span.contains(span))
}

fn outwards(blocks: &[Block], first: Option<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(first, |&index| blocks[index].parent)
}

fn cover(blocks: &mut [Block], span: Span, start: u32, end: u32) {
    let begun = blocks.partition_point(|block| (block.span.file, block.span.start) <= (span.file, span.start));
    let mut next = innermost(blocks, begun, span).filter(|_| start < end);
    while let Some(block) = next.map(|index| &mut blocks[index]) {
        match block.code.last_mut() {
            Some(last) if last.1 == start => last.1 = end,
            _ => block.code.push((start, end)),
        }
        next = block.parent;
    }
}
