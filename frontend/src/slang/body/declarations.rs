//! Moves each local's declaration to its first assignment, where nothing can tell.
//!
//! Invariant: a declaration moves only into a block that holds every mention of its local, to a statement that comes
//! before all the others. So the zero that the local started with was never read.

use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{Expr, ExprKind, LocalId};

/// The positions of a local's first two mentions and its last, counting nodes from the top.
#[derive(Clone, Copy)]
struct Mentions {
    first: usize,
    second: usize,
    last: usize,
}

#[derive(Default)]
struct Sinker {
    position: usize,
    mentions: FxHashMap<LocalId, Mentions>,
    zeroed: FxHashSet<LocalId>,
    moved: FxHashSet<LocalId>,
}

pub fn sink(body: &mut Expr, pinned: &FxHashSet<LocalId>) {
    let mut sinker = Sinker::default();
    sinker.survey(body);
    sinker.zeroed.retain(|local| !pinned.contains(local));
    sinker.position = 0;
    sinker.visit(body);
}

impl Sinker {
    fn survey(&mut self, expr: &mut Expr) {
        self.position += 1;
        let position = self.position;
        match &expr.kind {
            ExprKind::Let { local, value } => self.zeroed.extend(value.as_constant().map(|_| *local)),
            _ => expr.each_local_mut(|local| {
                let fresh = Mentions { first: position, second: usize::MAX, last: position };
                let again = |known: &mut Mentions| {
                    *known = Mentions { second: known.second.min(position), last: position, ..*known }
                };
                self.mentions.entry(*local).and_modify(again).or_insert(fresh);
            }),
        }
        expr.each_child_mut(|part| self.survey(part));
    }

    fn visit(&mut self, expr: &mut Expr) {
        self.position += 1;
        let ExprKind::Block(parts) = &mut expr.kind else { return expr.each_child_mut(|part| self.visit(part)) };
        let mut candidates = Vec::new();
        for (index, part) in parts.iter_mut().enumerate() {
            let start = self.position + 1;
            self.visit(part);
            if let ExprKind::Assign { place, .. } = &part.kind
                && let ExprKind::Local(local) = place.kind
                && self.zeroed.contains(&local)
                && self.mentions[&local].first == start + 1
                && self.mentions[&local].second > self.position
            {
                candidates.push((index, local));
            }
        }
        candidates.retain(|(_, local)| self.mentions[local].last <= self.position);
        self.moved.extend(candidates.iter().map(|(_, local)| *local));
        for part in parts
            .iter_mut()
            .filter(|part| matches!(part.kind, ExprKind::Let { local, .. } if self.moved.contains(&local)))
        {
            part.take();
        }
        for (index, local) in candidates {
            if let ExprKind::Assign { value, .. } = &mut parts[index].kind {
                parts[index].kind = ExprKind::Let { local, value: Box::new(value.take()) };
            }
        }
    }
}
