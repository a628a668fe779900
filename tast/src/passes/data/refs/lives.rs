//! Finds the refs into the heap that can be plain pointers.
//!
//! A ref needs its object only at a *hazard*: where objects may move, where a managed value is stored through a ref,
//! or where a ref is asked about or handed to code that is not known. One that meets none in its life needs no object.

use super::{is_behind_ref, is_ref};
use crate::passes::data::{Lowering, walk_program};
use crate::{Expr, ExprKind, Function, FunctionId, LocalId, Primitive};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Hazards {
    /// The functions that may meet a hazard with the refs that they are given.
    functions: FxHashSet<FunctionId>,
}

impl Hazards {
    pub fn find(lowering: &Lowering) -> Hazards {
        let mut hazards = Hazards::default();
        let mut callers: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
        let mut pending = Vec::new();
        let program = &*lowering.program;
        walk_program(program, |id, expr| {
            if hazards.is_at(lowering, program.functions[id].lands, expr) {
                pending.push(id);
            } else if let ExprKind::Call { function, arguments } = &expr.kind
                && arguments.iter().any(|argument| is_ref(&program.types, argument.ty))
            {
                callers.entry(*function).or_default().push(id);
            }
        });
        let imports = program.functions.iter().filter(|(_, function)| function.body.is_none());
        pending.extend(imports.map(|(id, _)| id).filter(|&id| lowering.collecting.function(id).then_resumes(true)));
        while let Some(function) = pending.pop() {
            if hazards.functions.insert(function) {
                pending.extend(callers.get(&function).into_iter().flatten());
            }
        }
        hazards
    }

    pub fn lie_in(&self, function: FunctionId) -> bool {
        self.functions.contains(&function)
    }

    fn is_at(&self, lowering: &Lowering, lands: bool, expr: &Expr) -> bool {
        let types = &lowering.program.types;
        let has_ref = |arguments: &[Expr]| arguments.iter().any(|argument| is_ref(types, argument.ty));
        lowering.collecting.own(lowering.program, expr).then_resumes(lands)
            || match &expr.kind {
                ExprKind::Call { function, arguments } => self.lie_in(*function) && has_ref(arguments),
                ExprKind::Apply { arguments, .. } => has_ref(arguments),
                ExprKind::Primitive { primitive, .. } => *primitive == Primitive::StaysPut,
                ExprKind::Assign { place, .. } => is_behind_ref(types, place) && types.holds_managed(place.ty),
                _ => false,
            }
    }

    /// The immutable ref locals of a function that meet no hazard, and whose value goes nowhere that outlives them.
    pub fn safe_locals(&self, lowering: &Lowering, function: &Function) -> FxHashSet<LocalId> {
        let mut scan = Scan {
            hazards: self,
            lowering,
            function,
            position: 0,
            at: Vec::new(),
            last_use: FxHashMap::default(),
            labels: FxHashSet::default(),
            loops_by_goto: false,
            safe: FxHashSet::default(),
        };
        function.body.iter().for_each(|body| scan.visit(body));
        if scan.loops_by_goto { FxHashSet::default() } else { scan.safe }
    }
}

/// Numbers a body's nodes in the order in which they are written.
struct Scan<'a, 'p> {
    hazards: &'a Hazards,
    lowering: &'a Lowering<'p>,
    function: &'a Function,
    position: usize,
    /// The positions of the hazards.
    at: Vec<usize>,
    /// Of each ref local, or of a ref that is derived from it.
    last_use: FxHashMap<LocalId, usize>,
    labels: FxHashSet<crate::LabelId>,
    loops_by_goto: bool,
    safe: FxHashSet<LocalId>,
}

impl Scan<'_, '_> {
    fn visit(&mut self, expr: &Expr) {
        let types = &self.lowering.program.types;
        self.position += 1;
        let escapes = match &expr.kind {
            ExprKind::Return(value) | ExprKind::Assign { value, .. } => is_ref(types, value.ty),
            ExprKind::Let { local, value } => is_ref(types, value.ty) && self.function.locals[*local].mutable,
            _ => false,
        };
        if escapes || self.hazards.is_at(self.lowering, self.function.lands, expr) {
            self.at.push(self.position);
        }
        match &expr.kind {
            ExprKind::Block(parts) => return self.visit_block(parts),
            ExprKind::Local(local) if is_ref(types, expr.ty) => _ = self.last_use.insert(*local, self.position),
            ExprKind::Label(label) => _ = self.labels.insert(*label),
            ExprKind::Goto(label) => self.loops_by_goto |= self.labels.contains(label),
            _ => {}
        }
        expr.each_child(|child| self.visit(child));
    }

    fn visit_block(&mut self, parts: &[Expr]) {
        let ends: Vec<usize> = parts
            .iter()
            .map(|part| {
                self.visit(part);
                self.position
            })
            .collect();
        for (part, &born) in parts.iter().zip(&ends).rev() {
            let ExprKind::Let { local, value } = &part.kind else { continue };
            if !is_ref(&self.lowering.program.types, value.ty) {
                continue;
            }
            // It lives to the end of the statement that uses it last, which may be a loop.
            let last_use = self.last_use.get(local).map_or(born, |&position| position.max(born));
            let dies = ends[ends.partition_point(|&end| end < last_use).min(ends.len() - 1)];
            let next_hazard = self.at.get(self.at.partition_point(|&position| position <= born));
            if next_hazard.is_none_or(|&position| position > dies) {
                self.safe.insert(*local);
            }
            value.walk(&mut |source| {
                if let ExprKind::Local(source) = &source.kind
                    && let Some(last_use) = self.last_use.get_mut(source)
                {
                    *last_use = dies.max(*last_use);
                }
            });
        }
    }
}
