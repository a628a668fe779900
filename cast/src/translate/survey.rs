//! What must be known about a whole body before any of it is written.

use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{Expr, ExprKind, LabelId, LocalId};

#[derive(Default)]
pub struct Survey {
    /// The locals that are read other than to update themselves. Compilers warn of the rest.
    pub read: FxHashSet<LocalId>,
    /// For each label in use, the positions of the first and the last `Goto` to it.
    pub gotos: FxHashMap<LabelId, (usize, usize)>,
    /// The locals whose scope a `Goto` enters. C++ allows that only if they have no initialiser.
    pub entered: FxHashSet<LocalId>,
    /// The labels that some `Goto` outside every `#if` names.
    pub always_used: FxHashSet<LabelId>,
    position: usize,
    /// How many `#if`s are around the present node, and around each declaration. A read in a further one may vanish.
    regions: usize,
    declared_in: FxHashMap<LocalId, usize>,
}

fn assigned_local(place: &Expr) -> Option<LocalId> {
    match &place.kind {
        ExprKind::Local(local) => Some(*local),
        ExprKind::Field { base, .. } | ExprKind::Element { base, .. } => assigned_local(base),
        // `*&x` is written `x`.
        ExprKind::Deref(pointer) if let ExprKind::AddressOf(place) = &pointer.kind => assigned_local(place),
        _ => None,
    }
}

fn cover(first: (usize, usize), second: (usize, usize)) -> (usize, usize) {
    (first.0.min(second.0), first.1.max(second.1))
}

const NOWHERE: (usize, usize) = (usize::MAX, 0);

impl Survey {
    pub fn of(body: &Expr) -> Survey {
        let mut survey = Survey::default();
        survey.note_uses(body, None);
        if !survey.gotos.is_empty() {
            survey.position = 0;
            survey.note_entries(body);
        }
        survey
    }

    fn note_uses(&mut self, expr: &Expr, mut updated: Option<LocalId>) {
        self.position += 1;
        match &expr.kind {
            ExprKind::Local(local) if updated != Some(*local) => self.note_read(*local),
            ExprKind::Verbatim { pinned, .. } => pinned.iter().for_each(|&local| self.note_read(local)),
            ExprKind::Let { local, .. } if self.regions > 0 => _ = self.declared_in.insert(*local, self.regions),
            ExprKind::Assign { place, .. } => updated = assigned_local(place),
            ExprKind::Goto(label) => {
                self.always_used.extend((self.regions == 0).then_some(*label));
                let known = self.gotos.entry(*label).or_insert(NOWHERE);
                *known = cover(*known, (self.position, self.position));
            }
            _ => {}
        }
        let region = usize::from(matches!(expr.kind, ExprKind::Preprocessed { .. }));
        self.regions += region;
        expr.each_child(|part| self.note_uses(part, updated));
        self.regions -= region;
    }

    fn note_read(&mut self, local: LocalId) {
        if self.regions == self.declared_in.get(&local).copied().unwrap_or(0) {
            self.read.insert(local);
        }
    }

    /// Answers the first and the last position of a `Goto` to any label in `expr`.
    fn note_entries(&mut self, expr: &Expr) -> (usize, usize) {
        self.position += 1;
        if let ExprKind::Label(label) = expr.kind {
            return self.gotos.get(&label).copied().unwrap_or(NOWHERE);
        }
        let mut parts = Vec::new();
        expr.each_child(|part| parts.push((part, self.position, self.note_entries(part))));
        let mut later = NOWHERE;
        for (part, start, sources) in parts.into_iter().rev() {
            if let ExprKind::Let { local, .. } = part.kind
                && (later.0 <= start || later.1 > self.position)
            {
                self.entered.insert(local);
            }
            later = cover(later, sources);
        }
        later
    }
}
