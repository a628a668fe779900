//! Function bodies and their control flow.

use super::Lowering;
use super::builder::Builder;
use super::memory::{Place, Storage};
use crate::hir::{self, BlockId, Edge, End, Type};
use crate::module::SymbolId;
use smelt_tast::layout::Layout;
use smelt_tast::{
    Case, Constant, Expr, ExprKind, Function, FunctionId, Inlining, LabelId, Linkage, LocalId, Loop, Primitive, Span,
    TypeId,
};

pub fn function(lowering: &mut Lowering, id: FunctionId, symbol: SymbolId) -> hir::Function {
    let source = &lowering.program.functions[id];
    let body = source.body.as_ref().expect("Smelt's own functions have bodies");
    let plan = lowering.plan(source.signature(), source.parameters.len(), source.span);
    let mut builder = Builder::new(lowering, symbol, plan, source.span);
    builder.function.inlining = source.inlining;
    builder.source = Some(source);
    builder.choose_storage(source, body);
    builder.receive(source);
    builder.statement(body);
    if source.result == TypeId::VOID {
        let whole = source.span.through(body.span);
        builder.span = Span { start: whole.end.saturating_sub(1), ..whole };
        builder.leave(End::Return(Vec::new()));
    }
    builder.show_variables(source);
    builder.finish()
}

impl Builder<'_, '_> {
    /// An immutable scalar is its own value, unless a pointer or a debugger must find it.
    fn choose_storage(&mut self, source: &Function, body: &Expr) {
        let lowering = &self.lowering;
        let storage = source.locals.rows().iter().map(|local| {
            let is_plain = !local.mutable && !local.qualifiers.volatile && !lowering.is_aggregate(local.ty);
            if is_plain && local.watch.is_none() { Storage::Unset } else { Storage::Unplaced }
        });
        self.locals = storage.collect();
        body.walk(&mut |part| {
            if let ExprKind::AddressOf(place) = &part.kind
                && let ExprKind::Local(local) = place.kind
            {
                self.locals[local] = Storage::Unplaced;
            }
        });
    }

    /// Gives a local its room in the frame.
    pub fn house(&mut self, id: LocalId) -> Place {
        let local = self.local(id);
        let layout = self.layout(local.ty);
        let alignment = layout.alignment.max(local.qualifiers.alignment.into());
        self.locals[id] = self.reserve(Layout { alignment, ..layout });
        Place { volatile: local.qualifiers.volatile, ..self.place_of(self.locals[id]) }
    }

    pub fn statement(&mut self, expr: &Expr) {
        if expr.span != Span::NONE && !matches!(expr.kind, ExprKind::Block(_) | ExprKind::Constant(_)) {
            self.span = expr.span;
        }
        match &expr.kind {
            ExprKind::Block(parts) => parts.iter().for_each(|part| self.statement(part)),
            ExprKind::Let { local, value } if matches!(self.locals[*local], Storage::Unset) => {
                self.locals[*local] = Storage::Value(self.scalar(value));
            }
            ExprKind::Let { local, value } => {
                let place = self.house(*local);
                self.initialize(place, value);
            }
            ExprKind::Assign { place, value } => self.assign(place, value),
            ExprKind::If { condition, then, otherwise } => self.conditional(condition, [then, otherwise]),
            ExprKind::Switch { value, cases, otherwise } => self.switch(value, cases, otherwise),
            ExprKind::Loop(parts) => self.repetition(parts),
            ExprKind::Break(_) | ExprKind::Continue(_) => {
                let [step, exit] = *self.loops.last().expect("a jump is inside its loop");
                self.leave(End::Jump(Edge::to(if matches!(expr.kind, ExprKind::Break(_)) { exit } else { step })));
            }
            ExprKind::Return(value) => self.answer(value),
            ExprKind::Label(label) => {
                let block = self.label(*label);
                self.function.blocks[block].cold = self.cold;
                self.jump(block, block);
            }
            ExprKind::Goto(label) => {
                let block = self.label(*label);
                self.leave(End::Jump(Edge::to(block)));
            }
            _ => self.effect(expr),
        }
    }

    fn label(&mut self, label: LabelId) -> BlockId {
        *self.labels.entry(label).or_insert_with(|| self.function.add_block())
    }

    /// Goes to the first target if a Boolean is true, and else to the second. Then goes on in `next`.
    pub fn test(&mut self, condition: &Expr, [yes, no]: [BlockId; 2], next: BlockId) {
        match &condition.kind {
            ExprKind::Constant(Constant::Integer(truth)) => self.jump(if *truth != 0 { yes } else { no }, next),
            ExprKind::Primitive { primitive: Primitive::Not, arguments } => self.test(&arguments[0], [no, yes], next),
            ExprKind::If { condition, then, otherwise } => {
                let starts = [then, otherwise].map(|arm| match arm.as_constant() {
                    Some(Constant::Integer(truth)) => [no, yes][usize::from(*truth != 0)],
                    _ => self.new_block(),
                });
                self.test(condition, starts, next);
                for (arm, start) in [then, otherwise].into_iter().zip(starts) {
                    if start != yes && start != no {
                        self.block = start;
                        self.test(arm, [yes, no], next);
                    }
                }
            }
            _ => {
                let truth = self.scalar(condition);
                self.branch(truth, [yes, no], next);
            }
        }
    }

    fn conditional(&mut self, condition: &Expr, arms: [&Expr; 2]) {
        let unwinding = self.lowering.program.unwinding;
        let unwinds = matches!(condition.kind, ExprKind::Global(flag) if Some(flag) == unwinding);
        let is_empty = |arm: &Expr| match &arm.kind {
            ExprKind::Block(parts) => parts.is_empty(),
            kind => matches!(kind, ExprKind::Constant(_)),
        };
        let starts = arms.map(|arm| (!is_empty(arm)).then(|| self.new_block()));
        let join = self.new_block();
        self.test(condition, starts.map(|start| start.unwrap_or(join)), join);
        for (index, (arm, start)) in arms.into_iter().zip(starts).enumerate() {
            if let Some(start) = start {
                self.arm(arm, start, join, unwinds && index == 0);
            }
        }
    }

    fn arm(&mut self, arm: &Expr, start: BlockId, join: BlockId, is_cold: bool) {
        let was_cold = self.cold;
        self.cold |= is_cold || self.is_rare(arm);
        self.function.blocks[start].cold = self.cold;
        self.block = start;
        self.statement(arm);
        self.jump(join, join);
        self.cold = was_cold;
    }

    /// Whether straight code fails, raises or asks the collector for help.
    pub fn is_rare(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Block(parts) => {
                let is_straight = |part: &&Expr| !matches!(part.kind, ExprKind::Block(_) | ExprKind::Loop(_));
                parts.iter().take_while(is_straight).any(|part| self.is_rare(part))
            }
            ExprKind::Let { value, .. } | ExprKind::Assign { value, .. } | ExprKind::Return(value) => {
                self.is_rare(value)
            }
            ExprKind::Cast(value) => self.is_rare(value),
            ExprKind::Call { function, .. } => {
                let callee = &self.lowering.program.functions[*function];
                let is_generated = callee.span == Span::NONE;
                let is_slow = callee.inlining == Inlining::Never || callee.linkage == Linkage::Runtime;
                callee.result == TypeId::NEVER || callee.only_unwinds || (is_generated && is_slow)
            }
            _ => false,
        }
    }

    fn switch(&mut self, value: &Expr, cases: &[Case], otherwise: &Expr) {
        let value = self.scalar(value);
        let held = |key: i64| if self.type_of(value) == Type::I32 { i64::from(key as i32) } else { key };
        let keys = cases.iter().zip(0..).flat_map(|(case, edge)| case.keys.iter().map(move |&key| (held(key), edge)));
        let keys = keys.collect();
        let arms = cases.iter().map(|case| &case.body).chain([otherwise]);
        let starts: Vec<BlockId> = arms.clone().map(|_| self.new_block()).collect();
        let join = self.new_block();
        self.end(End::Switch { value, keys, edges: starts.iter().copied().map(Edge::to).collect() }, join);
        arms.zip(starts).for_each(|(arm, start)| self.arm(arm, start, join, false));
    }

    fn repetition(&mut self, parts: &Loop) {
        let span = self.span;
        let [test, body, step, exit] = [(); 4].map(|()| self.new_block());
        self.jump(if parts.tests_first { test } else { body }, test);
        self.test(&parts.condition, [body, exit], body);
        self.loops.push([step, exit]);
        self.statement(&parts.body);
        self.loops.pop();
        self.jump(step, step);
        self.span = span;
        self.statement(&parts.step);
        self.jump(test, exit);
    }
}
