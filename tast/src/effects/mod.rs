//! What each function and expression may do, over the whole program.
//!
//! Invariant: an answer errs only towards more effects. It stays true while passes add no effects, so a pass may
//! rewrite bodies as it consults one analysis; locals that it adds count as private.
//!
//! A path is *doomed* if it can end only by unwinding or by ending the program. What a function does on such a path
//! does not concern a caller that has no landing, since that caller will never look at its own variables again.

mod graph;
mod own;

pub use graph::{CallGraph, Edge, Node, Nodes};
pub use own::{Exposure, allocates};

use crate::{
    Expr, ExprKind, Function, FunctionId, Linkage, LocalId, Primitive, Program, Signature, Table, TypeId, TypeKind,
};
use smallvec::SmallVec;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u16 {
        const READS_GLOBALS = 1;
        const READS_FIELDS = 1 << 1;
        const READS_ELEMENTS = 1 << 2;
        /// Locals that are not `Exposure::Private`.
        const READS_VARIABLES = 1 << 3;
        /// A pointer or a ref may lead anywhere, and C may look anywhere.
        const READS = 0xF;
        const WRITES_GLOBALS = 1 << 4;
        const WRITES_FIELDS = 1 << 5;
        const WRITES_ELEMENTS = 1 << 6;
        const WRITES_VARIABLES = 1 << 7;
        const WRITES = 0xF0;
        /// It may move objects, and then go on.
        const COLLECTS = 1 << 8;
        /// It may move objects, if only on a doomed path.
        const COLLECTS_AT_ALL = 1 << 9;
        /// It may unwind, if a `Try` is running.
        const UNWINDS = 1 << 10;
        /// It may unwind or end the program, after running handlers that can see and change anything.
        const FAILS = 1 << 11;
        /// It may never end.
        const LOOPS = 1 << 12;
        /// It may call C that calls back into code that can fail, outside any `Try` of its own.
        const REENTERS = 1 << 13;
    }
}

impl Effects {
    const MEMORY: Effects = Effects::READS.union(Effects::WRITES);
    const ALLOCATES: Effects = Effects::COLLECTS.union(Effects::COLLECTS_AT_ALL);

    /// The reads that these writes can change.
    pub fn disturbs(self) -> Effects {
        Effects::from_bits_retain((self & Effects::WRITES).bits() >> 4)
    }

    /// Whether to leave it out, when its value is not needed, changes nothing.
    pub fn is_removable(self) -> bool {
        !self.intersects(Effects::WRITES | Effects::FAILS | Effects::LOOPS)
    }

    /// Whether code with these effects may be put off until `later` has run.
    pub fn commutes_with(self, later: Effects) -> bool {
        let clash = |one: Effects, other: Effects| {
            one.disturbs().intersects(other | other.disturbs())
                || one.contains(Effects::FAILS) && !other.is_removable()
                // Output must not come from beyond an endless loop, or an overflow of the stack.
                || one.contains(Effects::LOOPS) && other.intersects(Effects::WRITES)
        };
        // A failure may be all that keeps a later read from going astray.
        let guards = self.contains(Effects::FAILS) && later.intersects(Effects::READS);
        !(clash(self, later) || clash(later, self) || guards)
    }

    /// What is left of these effects on a doomed path.
    fn doomed(self) -> Effects {
        self - Effects::MEMORY - Effects::COLLECTS
    }

    /// What these effects come to for one who catches their unwinding.
    fn landed(self) -> Effects {
        let mut effects = self;
        effects.set(Effects::COLLECTS, self.contains(Effects::COLLECTS_AT_ALL));
        if self.contains(Effects::FAILS) { effects | Effects::MEMORY } else { effects }
    }
}

/// The most functions that a pointer is compared with, to tell whether it is C's. A dispatch table would pay too much.
const MOST_TOLD_APART: usize = 8;

pub struct Analysis {
    pub graph: CallGraph,
    effects: Vec<Effects>,
    under_try: Vec<bool>,
    cyclic: Vec<bool>,
    lands: Table<FunctionId, bool>,
    exposures: Table<FunctionId, Table<LocalId, Exposure>>,
    /// The user has declared an import or an export, through which a pointer to a function of C's can come in.
    meets_c: bool,
}

impl Analysis {
    pub fn of(program: &Program) -> Analysis {
        let mut graph = CallGraph::with_hubs(program);
        let (mut lands, mut exposures) = (Table::default(), Table::default());
        for function in program.functions.rows() {
            let mut has_try = false;
            exposures.push(own::survey(&program.types, function, |expr| {
                has_try |= matches!(expr.kind, ExprKind::Try { .. });
                graph.note_function_values(expr);
            }));
            lands.push(function.lands || has_try);
        }
        let effects = vec![Effects::empty(); graph.nodes.count()];
        let functions = program.functions.rows().iter().map(|function| (function.linkage, function.span));
        let meets_c = functions.chain(program.globals.rows().iter().map(|global| (global.linkage, global.span))).any(
            |(linkage, span)| matches!(linkage, Linkage::Import | Linkage::Export) && !program.sources.is_library(span),
        );
        let mut analysis =
            Analysis { effects, graph, under_try: Vec::new(), cyclic: Vec::new(), lands, exposures, meets_c };
        for (id, function) in program.functions.iter() {
            analysis.scan(program, id, function);
        }
        analysis.cyclic = analysis.graph.cyclic();
        analysis.spread();
        analysis.under_try = analysis.find_under_try();
        analysis
    }

    /// What a call of the function may do, as a caller with no landing sees it.
    pub fn function(&self, function: FunctionId) -> Effects {
        self.effects[self.graph.nodes.function(function).0]
    }

    /// What `expr`, a part of the function `within`, may do once its operands have their values.
    #[inline]
    pub fn own(&self, program: &Program, within: FunctionId, expr: &Expr) -> Effects {
        if own::is_inert(&self.exposures[within], expr) {
            return Effects::empty();
        }
        self.own_in_full(program, within, expr)
    }

    fn own_in_full(&self, program: &Program, within: FunctionId, expr: &Expr) -> Effects {
        let mut effects = own::direct(program, &self.exposures[within], expr);
        if let Some(callee) = self.graph.nodes.callee(program, expr) {
            effects |= self.effects[callee.0];
        }
        if own::may_fail_check(program, expr) {
            effects |= own::failure(program);
        }
        if self.lands[within] && effects.contains(Effects::COLLECTS_AT_ALL) {
            effects |= Effects::COLLECTS;
        }
        effects
    }

    /// Whether a `Try` may be running when the function is called, with no C between the two.
    pub fn runs_under_try(&self, function: FunctionId) -> bool {
        self.under_try[self.graph.nodes.function(function).0]
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.cyclic[self.graph.nodes.function(function).0]
    }

    pub fn exposure(&self, within: FunctionId, local: LocalId) -> Exposure {
        self.exposures[within].get(local).copied().unwrap_or_default()
    }

    /// If `expr` itself may call C that calls back into code that can fail: the program's own functions which can fail,
    /// and which it may call instead, through a pointer.
    pub fn reentry(&self, program: &Program, expr: &Expr) -> Option<Vec<FunctionId>> {
        if !self.effects[self.graph.nodes.foreign().0].contains(Effects::REENTERS) {
            return None;
        }
        match &expr.kind {
            ExprKind::Call { function, .. } => (program.functions[*function].linkage == Linkage::Import).then(Vec::new),
            ExprKind::CallUndeclared { .. } | ExprKind::Verbatim { .. } => Some(Vec::new()),
            ExprKind::Apply { callee, .. }
                if let TypeKind::FunctionPointer(called) = &program.types[callee.ty].kind =>
            {
                let mut own = self.addressed_like(program, called);
                let may_be_foreign = own.is_empty() || self.meets_c;
                own.retain(|&function| self.function(function).contains(Effects::FAILS));
                (may_be_foreign && own.len() <= MOST_TOLD_APART).then_some(own)
            }
            _ => None,
        }
    }

    /// The program's own functions whose addresses it takes, and which can be called with this signature.
    fn addressed_like(&self, program: &Program, signature: &Signature) -> Vec<FunctionId> {
        let is_pointer = |ty: TypeId| program.types[ty].supertype == Some(TypeId::ANY_POINTER);
        let is_alike = |one: TypeId, other: TypeId| one == other || is_pointer(one) && is_pointer(other);
        let suits = |&id: &FunctionId| {
            let Function { linkage, parameters, locals, .. } = &program.functions[id];
            *linkage != Linkage::Import
                && parameters.len() == signature.parameters.len()
                && parameters.iter().zip(&signature.parameters).all(|(&own, &ty)| is_alike(locals[own].ty, ty))
        };
        let nodes = self.graph.nodes;
        let addressed = self.graph.callees(nodes.pointers()).iter().filter_map(|edge| nodes.as_function(edge.to));
        let mut found: Vec<FunctionId> = addressed.filter(suits).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    fn scan(&mut self, program: &Program, id: FunctionId, function: &Function) {
        let node = self.graph.nodes.function(id);
        let never_returns = function.result == TypeId::NEVER || function.only_unwinds;
        if never_returns {
            self.effects[node.0] |= Effects::FAILS;
        }
        match &function.body {
            Some(body) => {
                let mut scan = Scan { program, analysis: self, id, never_returns, caught: false };
                scan.backwards(body, false);
            }
            None => self.effects[node.0] |= program.known_effect(&function.name).map_or(Effects::MEMORY, own::at_most),
        }
    }

    fn through(&self, edge: Edge, mut effects: Effects) -> Effects {
        let nodes = self.graph.nodes;
        if edge.caught || edge.from == nodes.foreign() {
            effects -= Effects::UNWINDS | Effects::REENTERS;
        }
        if edge.from == nodes.foreign() && effects.contains(Effects::FAILS) {
            effects |= Effects::REENTERS;
        }
        if edge.doomed {
            effects.doomed()
        } else if nodes.as_function(edge.from).is_some_and(|caller| self.lands[caller]) {
            effects.landed()
        } else {
            effects
        }
    }

    fn spread(&mut self) {
        self.effects[self.graph.nodes.foreign().0] |= Effects::MEMORY;
        for (effects, &cyclic) in self.effects.iter_mut().zip(&self.cyclic) {
            effects.set(Effects::LOOPS, cyclic || effects.contains(Effects::LOOPS));
        }
        let mut pending: Vec<Node> = (0..self.effects.len()).map(Node).collect();
        while let Some(callee) = pending.pop() {
            for &edge in self.graph.callers(callee) {
                let gained = self.through(edge, self.effects[callee.0]);
                if !self.effects[edge.from.0].contains(gained) {
                    self.effects[edge.from.0] |= gained;
                    pending.push(edge.from);
                }
            }
        }
    }

    fn find_under_try(&self) -> Vec<bool> {
        let graph = &self.graph;
        let edges = (0..graph.nodes.count()).flat_map(|node| graph.callees(Node(node)));
        let seeds = edges.filter(|edge| edge.caught).map(|edge| edge.to);
        graph.flood(seeds, |node| {
            let edges = if node == graph.nodes.foreign() { &[] } else { graph.callees(node) };
            edges.iter().map(|edge| edge.to)
        })
    }
}

/// Gathers one body's own effects and its calls.
struct Scan<'a> {
    program: &'a Program,
    analysis: &'a mut Analysis,
    id: FunctionId,
    never_returns: bool,
    caught: bool,
}

impl Scan<'_> {
    /// Given whether all that follows `expr` is doomed, answers whether its start is.
    fn backwards(&mut self, expr: &Expr, doomed: bool) -> bool {
        match &expr.kind {
            ExprKind::Block(parts) => parts.iter().rev().fold(doomed, |doomed, part| self.backwards(part, doomed)),
            // The test after a call that may have unwound.
            ExprKind::If { condition, then, otherwise } if self.is_unwinding_flag(condition) => {
                self.backwards(then, false);
                self.backwards(otherwise, doomed)
            }
            ExprKind::If { condition, then, otherwise } => {
                let arms = self.backwards(then, doomed) & self.backwards(otherwise, doomed);
                self.backwards(condition, arms)
            }
            ExprKind::Try { body, landing } => {
                let outer = std::mem::replace(&mut self.caught, true);
                self.backwards(body, false);
                self.caught = outer;
                self.backwards(landing, false);
                false
            }
            ExprKind::Switch { .. }
            | ExprKind::Preprocessed { .. }
            | ExprKind::Loop(_)
            | ExprKind::Break(_)
            | ExprKind::Continue(_)
            | ExprKind::Leave { .. }
            | ExprKind::Return(_)
            | ExprKind::Goto(_) => {
                self.note(expr, false);
                expr.each_child(|child| _ = self.backwards(child, false));
                false
            }
            _ => {
                let doomed = doomed || self.ends_path(expr);
                if !own::is_inert(&self.analysis.exposures[self.id], expr) {
                    self.note(expr, doomed);
                }
                let mut operands = SmallVec::<[_; 4]>::new();
                expr.each_child(|operand| operands.push(operand));
                operands.iter().rev().fold(doomed, |doomed, operand| self.backwards(operand, doomed))
            }
        }
    }

    fn is_unwinding_flag(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Global(global) if Some(global) == self.program.unwinding)
    }

    fn ends_path(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Call { function, .. } if self.program.functions[*function].only_unwinds => true,
            ExprKind::Call { .. } | ExprKind::Send { .. } | ExprKind::Apply { .. } => expr.ty == TypeId::NEVER,
            ExprKind::Fail(..) | ExprKind::Primitive { primitive: Primitive::Unwind | Primitive::Abort, .. } => true,
            _ => false,
        }
    }

    fn note(&mut self, expr: &Expr, doomed: bool) {
        let Scan { program, id, caught, .. } = *self;
        let analysis = &mut *self.analysis;
        let nodes = analysis.graph.nodes;
        let from = nodes.function(id);
        let edge = |to, doomed| Edge { from, to, doomed: self.never_returns || doomed, caught };
        let may_land = analysis.lands[id];
        let here = edge(from, doomed && !may_land);
        let mut effects = own::direct(program, &analysis.exposures[id], expr);
        if own::touches_only_own_variable(program, id, expr) {
            effects -= Effects::READS_VARIABLES | Effects::WRITES_VARIABLES;
        }
        if own::may_fail_check(program, expr) {
            effects |= own::failure(program);
            if let Some(raise) = program.check_failed {
                analysis.graph.add(edge(nodes.function(raise), !may_land));
            }
        }
        let gained = analysis.through(here, effects);
        analysis.effects[from.0] |= gained;
        if let Some(to) = nodes.callee(program, expr) {
            analysis.graph.add(Edge { to, ..here });
        }
    }
}
