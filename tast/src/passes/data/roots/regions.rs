//! Decides where a function has frames, and what they hold.
//!
//! A *region* is the statements from one to the end of their block, or an arm. It has a frame for the locals that are
//! live across a collection in it. Regions are kept small, so that a path which does not collect pays nothing, unless
//! that would take many copies in and out.

use super::flow::{Flow, Form, Liveness, Node, Variable};
use crate::LocalId;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Region {
    /// The first nodes of its first and last statements.
    pub first: usize,
    pub last: usize,
    pub locals: Vec<LocalId>,
    pub copied_in: Vec<LocalId>,
    /// For each jump that leaves, and for `last` if control can pass its end, the locals to copy back.
    pub copied_out: FxHashMap<Exit, Vec<LocalId>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exit {
    Jump(usize),
    End,
}

#[derive(Default)]
pub struct Plan {
    /// In order, and disjoint.
    pub regions: Vec<Region>,
    /// The dead locals to forget before a node, so that they keep nothing alive.
    pub cleared: FxHashMap<usize, Vec<LocalId>>,
    pub has_kept: bool,
}

/// The copies that small regions may take, beyond two for each collection that needs roots.
const SPARE_COPIES: usize = 12;

/// Following every life takes quadratic time in a vast function where thousands of locals are live at once. When so
/// many nodes have been visited, a local that is live at more than `SHORT_LIFE` is simply held to the function's end.
const PATIENCE: usize = 1 << 21;
const SHORT_LIFE: usize = 64;

pub fn plan(flow: &Flow) -> Plan {
    let mut liveness = Liveness::new(flow);
    let mut needy = vec![false; flow.nodes.len()];
    let (mut rooted, mut lasting, mut patience) = (Vec::new(), Vec::new(), PATIENCE);
    for (local, variable) in flow.variables() {
        if !liveness.compute(local, variable, patience.max(SHORT_LIFE)) {
            lasting.push((local, variable));
        } else if liveness.crossings(local, variable).map(|node| needy[node] = true).count() > 0 {
            rooted.push((local, variable));
        }
        patience = patience.saturating_sub(liveness.nodes.len());
    }
    if rooted.is_empty() && lasting.is_empty() {
        return Plan::default();
    }
    let mut has_kept = false;
    for (_, variable) in rooted.iter().chain(&lasting).filter(|(_, variable)| variable.kept) {
        needy[variable.declared.unwrap_or(1)] = true;
        has_kept = true;
    }

    let planner = Planner { flow, needy, rooted };
    let allowance = SPARE_COPIES + 2 * planner.needy.iter().filter(|&&needs| needs).count();
    let mut small = Vec::new();
    if !has_kept {
        planner.small_regions(0, false, &mut small);
    }
    let candidates = [small, vec![planner.tail_of_body(true)], vec![planner.tail_of_body(false)]];
    let candidates = &candidates[if lasting.is_empty() { 0 } else { 2 }..];
    let mut plans = candidates.iter().filter(|spans| !spans.is_empty()).filter_map(|spans| {
        let limit = if spans.len() == 1 { usize::MAX } else { allowance };
        planner.fill(spans, limit, &mut liveness)
    });
    let mut plan = plans.next().expect("no jump enters a whole body");
    for (local, variable) in lasting {
        plan.regions[0].locals.push(local);
        plan.regions[0].copied_in.extend(variable.declared.is_none().then_some(local));
    }
    Plan { has_kept, ..plan }
}

/// The first nodes of a region's first and last statements.
type Span = (usize, usize);

struct Planner<'a> {
    flow: &'a Flow,
    /// The nodes that must be in a region.
    needy: Vec<bool>,
    rooted: Vec<(LocalId, &'a Variable)>,
}

impl Planner<'_> {
    /// The body's statements: all, or those from the first that needs a frame.
    fn tail_of_body(&self, late: bool) -> Span {
        let start = if late { self.needy.iter().position(|&needs| needs).unwrap_or(0) } else { 0 };
        let mut parts = self.flow.parts(0).filter(|&part| self.flow.nodes[part].end > start);
        let first = parts.next().expect("the body is a block of statements");
        (first, parts.last().unwrap_or(first))
    }

    /// Finds the regions inside a statement, unless it needs a frame on every path, which is the answer.
    /// What `repeats` whenever a loop turns leaves its frame to that loop.
    fn small_regions(&self, node: usize, repeats: bool, spans: &mut Vec<Span>) -> bool {
        let (form, found) = (self.flow.nodes[node].form, spans.len());
        let whole = |spans: &mut Vec<Span>| {
            spans.truncate(found);
            true
        };
        if self.needy[node] {
            return true;
        }
        let repeats = form == Form::Loop || repeats && form == Form::Block;
        for part in self.flow.parts(node) {
            if !self.small_regions(part, repeats, spans) {
                continue;
            }
            match form {
                Form::Branch => spans.push((part, part)),
                Form::Block if node == 0 || !repeats && self.may_leave_before(node, part) => {
                    spans.push((part, self.flow.parts(node).last().unwrap_or(part)));
                    return false;
                }
                _ => return whole(spans),
            }
        }
        false
    }

    /// Whether control may leave a block before one of its statements.
    fn may_leave_before(&self, block: usize, part: usize) -> bool {
        let leaves = |node: &Node| match node.form {
            Form::Jump | Form::Goto => node.successors[0] >= self.flow.nodes[block].end,
            form => form == Form::Return,
        };
        self.flow.nodes[block..part].iter().any(leaves)
    }

    /// `None` if a jump enters one of these regions, or they take too many copies.
    fn fill(&self, spans: &[Span], mut copies_left: usize, liveness: &mut Liveness) -> Option<Plan> {
        let nodes = &self.flow.nodes;
        let mut plan = Plan::default();
        let mut region_of = vec![None; nodes.len()];
        let mut exits: Vec<Vec<(Exit, usize)>> = Vec::new();
        for (index, &(first, last)) in spans.iter().enumerate() {
            let range = first..nodes[last].end;
            region_of[range.clone()].fill(Some(index));
            let jumps = range.clone().filter(|&node| matches!(nodes[node].form, Form::Jump | Form::Goto));
            let jumps = jumps.map(|node| (Exit::Jump(node), nodes[node].successors[0]));
            let end = nodes[range.end - 1].successors.first().filter(|_| nodes[last].falls);
            let own: Vec<_> =
                jumps.chain(end.map(|&to| (Exit::End, to))).filter(|(_, to)| !range.contains(to)).collect();
            let copied_out = own.iter().map(|&(exit, _)| (exit, Vec::new())).collect();
            plan.regions.push(Region { first, last, locals: vec![], copied_in: vec![], copied_out });
            exits.push(own);
        }
        let enters = |(from, node): (usize, &Node)| {
            node.form == Form::Goto && region_of[node.successors[0]].is_some_and(|to| region_of[from] != Some(to))
        };
        if nodes.iter().enumerate().any(enters) {
            return None;
        }

        for &(local, variable) in &self.rooted {
            liveness.compute(local, variable, usize::MAX);
            for index in liveness.crossings(local, variable).filter_map(|node| region_of[node]) {
                let region = &mut plan.regions[index];
                if region.locals.last() == Some(&local) {
                    continue;
                }
                region.locals.push(local);
                if variable.declared.is_some_and(|node| node >= region.first) {
                    continue;
                }
                if liveness.before(region.first) {
                    region.copied_in.push(local);
                }
                for (exit, _) in exits[index].iter().filter(|&&(_, to)| !variable.kept && liveness.before(to)) {
                    region.copied_out.entry(*exit).or_default().push(local);
                    copies_left = copies_left.checked_sub(1)?;
                }
            }
            let is_held =
                |node: usize| region_of[node].filter(|&index| plan.regions[index].locals.last() == Some(&local));
            for node in self.first_points_after_death(local, variable, liveness, is_held) {
                plan.cleared.entry(node).or_default().push(local);
            }
        }
        Some(plan)
    }

    /// The collections that are the first to meet a variable dead in its frame.
    fn first_points_after_death(
        &self,
        local: LocalId,
        variable: &Variable,
        liveness: &Liveness,
        region_holding: impl Fn(usize) -> Option<usize>,
    ) -> Vec<usize> {
        let nodes = &self.flow.nodes;
        let mut pending: Vec<usize> = liveness.nodes.iter().chain(&variable.writes).copied().collect();
        let (mut seen, mut points) = (FxHashSet::default(), Vec::new());
        while let Some(from) = pending.pop() {
            let Some(region) = region_holding(from) else { continue };
            for &to in &nodes[from].successors {
                if liveness.before(to) || region_holding(to) != Some(region) || !seen.insert(to) {
                    continue;
                }
                if nodes[to].is_point && nodes[to].form != Form::Return {
                    points.push(to);
                } else if nodes[to].sets != Some(local) {
                    pending.push(to);
                }
            }
        }
        points
    }
}
