//! Makes the collector's roots explicit, as a chain of frames.
//!
//! Invariant: a local that is live across a call that may collect is a member of a frame that is on the chain, and
//! every managed slot of such a frame is nil or valid. A frame starts as zero, and is unlinked on every way out of its
//! region. What a callee is given is the callee's to hold.

mod flow;
pub mod nesting;
mod regions;

use super::Lowering;
use super::build::{self, Draft};
use super::runtime::only;
use crate::heap::{CType, Record};
use crate::{Expr, ExprKind, Field, FunctionId, Id, Local, LocalId, Qualifiers, Span, TypeId};
use flow::{Flow, Form};
use regions::{Exit, Plan, Region};
use rustc_hash::FxHashMap;

pub(super) fn make_explicit(lowering: &mut Lowering) {
    if lowering.runtime.heap.is_none() {
        return;
    }
    lowering.each_body(|lowering, function, body| {
        if !lowering.collecting.anywhere_in(lowering.program, body).then_resumes(true) {
            return;
        }
        build::prepend(body, Vec::new());
        let flow = Flow::of(lowering, &lowering.program.functions[function], body);
        let plan = regions::plan(&flow);
        if !plan.regions.is_empty() {
            let mut roots = Roots { lowering, function, flow: &flow, plan: &plan, next_region: 0, frame: None };
            *body = roots.arm(body.take(), 0);
        }
    });
}

struct Roots<'a, 'p> {
    lowering: &'a mut Lowering<'p>,
    function: FunctionId,
    flow: &'a Flow,
    plan: &'a Plan,
    next_region: usize,
    frame: Option<Frame<'a>>,
}

/// The frame of the region that is being rewritten.
struct Frame<'a> {
    region: &'a Region,
    variable: Expr,
    members: FxHashMap<LocalId, u32>,
    /// Within a loop that cannot collect, the copies that stand for members which it only reads.
    copies: Option<FxHashMap<LocalId, LocalId>>,
}

impl<'a> Roots<'a, '_> {
    fn local(&mut self, local: LocalId) -> &mut Local {
        &mut self.lowering.program.functions[self.function].locals[local]
    }

    fn add_local(&mut self, local: Local) -> LocalId {
        self.lowering.program.functions[self.function].locals.push(local)
    }

    /// The member of the present frame that holds a local.
    fn member(&self, local: LocalId, span: Span) -> Option<Expr> {
        let frame = self.frame.as_ref()?;
        let variable = Expr { span, ..frame.variable.clone() };
        Some(build::field(&self.lowering.program.types, variable, *frame.members.get(&local)?))
    }

    fn arm(&mut self, statement: Expr, node: usize) -> Expr {
        let mut list = Vec::new();
        self.statement(statement, node, &mut list);
        build::single(list)
    }

    fn statement(&mut self, mut statement: Expr, node: usize, list: &mut Vec<Expr>) {
        let span = statement.span;
        if let Some(region) = self.plan.regions.get(self.next_region).filter(|region| region.first == node) {
            self.next_region += 1;
            self.enter(region, span, list);
        }
        for &local in self.plan.cleared.get(&node).into_iter().flatten() {
            let member = self.member(local, span).expect("only what a frame holds is cleared");
            list.push(Expr::assign(member.clone(), build::zero(&self.lowering.program.types, member.ty), span));
        }

        match self.flow.nodes[node].form {
            Form::Block | Form::Branch | Form::Loop => self.compound(&mut statement, node, list),
            Form::Jump | Form::Goto => self.leave(Exit::Jump(node), span, list),
            Form::Return => self.leave_function(&mut statement, list),
            Form::Simple | Form::Label => self.redirect(&mut statement),
        }
        list.push(statement);

        if self.frame.as_ref().is_some_and(|frame| frame.region.last == node) {
            self.leave(Exit::End, span, list);
            self.frame = None;
        }
    }

    fn compound(&mut self, statement: &mut Expr, node: usize, list: &mut Vec<Expr>) {
        let copied = self.flow.nodes[node].form == Form::Loop && self.copy_for_loop(statement, node, list);
        let flow = self.flow;
        match &mut statement.kind {
            ExprKind::Block(parts) => {
                for (part, node) in std::mem::take(parts).into_iter().zip(flow.parts(node)) {
                    self.statement(part, node, parts);
                }
            }
            ExprKind::If { condition, .. } | ExprKind::Switch { value: condition, .. } => self.redirect(condition),
            ExprKind::Loop(parts) => self.redirect(&mut parts.condition),
            _ => {}
        }
        for (arm, node) in build::arms(statement).into_iter().zip(flow.parts(node)) {
            *arm = self.arm(arm.take(), node);
        }
        if let Some(frame) = self.frame.as_mut().filter(|_| copied) {
            frame.copies = None;
        }
    }

    /// Makes an expression or a simple statement use the frame's members for their locals.
    fn redirect(&self, expr: &mut Expr) {
        let Some(frame) = &self.frame else { return };
        expr.rewrite(&mut |expr| match &mut expr.kind {
            ExprKind::Local(local) => {
                if let Some(&copy) = frame.copies.as_ref().and_then(|copies| copies.get(local)) {
                    *local = copy;
                } else if let Some(member) = self.member(*local, expr.span) {
                    *expr = member;
                }
            }
            ExprKind::Let { local, value } => {
                if let Some(member) = self.member(*local, expr.span) {
                    *expr = Expr::assign(member, value.take(), expr.span);
                }
            }
            _ => {}
        });
    }

    /// A frame's address is known to others, so a back end must load its members again after every store and call.
    fn copy_for_loop(&mut self, statement: &Expr, node: usize, list: &mut Vec<Expr>) -> bool {
        let Some(frame) = self.frame.as_ref().filter(|frame| frame.copies.is_none()) else { return false };
        let range = node..self.flow.nodes[node].end;
        if self.flow.nodes[range.clone()].iter().any(|each| each.is_point) {
            return false;
        }
        let mut read = Vec::new();
        statement.walk(&mut |expr| {
            if let ExprKind::Local(local) = expr.kind
                && frame.members.contains_key(&local)
                && !self.lowering.program.types.is_aggregate(expr.ty)
            {
                read.push(local);
            }
        });
        read.sort_unstable();
        read.dedup();
        read.retain(|local| {
            let Some(variable) = &self.flow.variables[local.index()] else { return false };
            let next_write = variable.writes.get(variable.writes.partition_point(|&write| write < node));
            !variable.kept && next_write.is_none_or(|write| !range.contains(write))
        });
        // A `Goto` may enter the loop, and so miss the copies.
        let labelled = |index: usize| self.flow.nodes[index].form == Form::Label;
        if range.clone().any(|index| labelled(index) && self.flow.is_entered_from_outside(index, &range)) {
            read.clear();
        }

        // A counter's `Let` stays next to its loop.
        let counts =
            |last: &mut Expr| matches!(&last.kind, ExprKind::Let { value, .. } if value.as_constant().is_some());
        let counter = list.pop_if(counts);
        let mut copies = FxHashMap::default();
        for local in read {
            let member = self.member(local, statement.span).expect("the frame holds it");
            let name = self.local(local).name.clone();
            let copy = self.add_local(Local::new(name, member.ty));
            list.push(Expr::declare(copy, member));
            copies.insert(local, copy);
        }
        list.extend(counter);
        self.frame.iter_mut().for_each(|frame| frame.copies = Some(std::mem::take(&mut copies)));
        true
    }

    fn enter(&mut self, region: &'a Region, span: Span, list: &mut Vec<Expr>) {
        let mut fields = vec![Field::new("link", self.lowering.record(Record::Frame))];
        for &local in &region.locals {
            let Local { name, ty, qualifiers, .. } = self.local(local).clone();
            let name = if name.is_empty() { "temporary".into() } else { name };
            fields.push(Field { qualifiers: Qualifiers { constant: false, ..qualifiers }, ..Field::new(name, ty) });
        }
        let program = &*self.lowering.program;
        let function = &program.functions[self.function];
        let owner = function.owner.map(|owner| format!("{}_", program.types[owner].name)).unwrap_or_default();
        let ty = self.lowering.declare_struct(format!("{owner}{}_frame", function.name), fields);
        let local = self.add_local(Local { mutable: true, ..Local::new("frame", ty) });
        let members = region.locals.iter().copied().zip(1..).collect();
        let mut span = span;
        for (&held, field) in region.locals.iter().zip(1..) {
            if let Some(watch) = &mut self.local(held).watch {
                watch.member = Some((local, field));
                // A debugger then takes the copying of parameters for part of the prologue.
                span = if region.first == 1 { self.lowering.program.functions[self.function].span } else { span };
            }
        }
        self.frame = Some(Frame { region, variable: Expr::local(local, ty, span), members, copies: None });

        list.push(Expr::declare(local, Expr { span, ..build::zero(&self.lowering.program.types, ty) }));
        for &local in &region.copied_in {
            let member = self.member(local, span).expect("the frame holds it");
            list.push(Expr::assign(member.clone(), Expr::local(local, member.ty, span), span));
        }
        let arguments = vec![self.link(span), build::integer(self.lowering.variable_shape(ty).into(), TypeId::UINT32)];
        list.push(self.lowering.helper(only("push_frame"), arguments, |this| {
            let mut draft = Draft::new("push_frame", TypeId::VOID);
            let link = draft.parameter("link", this.c_type(CType::Pointer(Record::Frame)));
            let (shape, top) = (draft.parameter("shape", TypeId::UINT32), this.heap_member("frames"));
            draft.push(build::assign(this.member(link.clone(), Record::Frame, "caller"), top.clone()));
            draft.push(build::assign(this.member(link.clone(), Record::Frame, "shape"), shape));
            draft.end(build::assign(top, link))
        }));
    }

    fn link(&mut self, span: Span) -> Expr {
        let variable = self.frame.as_ref().expect("a region is open").variable.clone();
        let types = &mut self.lowering.program.types;
        let link = build::field(types, Expr { span, ..variable }, 0);
        build::address_of(types, link)
    }

    fn pop(&mut self, span: Span) -> Expr {
        let link = self.link(span);
        self.lowering.helper(only("pop_frame"), vec![link], |this| {
            let mut draft = Draft::new("pop_frame", TypeId::VOID);
            let link = draft.parameter("link", this.c_type(CType::Pointer(Record::Frame)));
            draft.end(build::assign(this.heap_member("frames"), this.member(link, Record::Frame, "caller")))
        })
    }

    /// Does nothing if this way does not lead out of a region.
    fn leave(&mut self, exit: Exit, span: Span, list: &mut Vec<Expr>) {
        let Some(locals) = self.frame.as_ref().and_then(|frame| frame.region.copied_out.get(&exit)) else { return };
        list.push(self.pop(span));
        for &local in locals {
            let member = self.member(local, span).expect("the frame holds it");
            self.local(local).mutable = true;
            list.push(Expr::assign(Expr::local(local, member.ty, span), member, span));
        }
    }

    /// The frame goes before the result is computed, unless a callee may follow a pointer into it.
    fn leave_function(&mut self, statement: &mut Expr, list: &mut Vec<Expr>) {
        let (ExprKind::Return(value), Some(_)) = (&mut statement.kind, &self.frame) else { return };
        self.redirect(value);
        if self.plan.has_kept && self.lowering.collecting.anywhere_in(self.lowering.program, value).then_resumes(true) {
            let result = self.add_local(Local::new("result", value.ty));
            let read = Expr::local(result, value.ty, value.span);
            list.push(Expr::declare(result, std::mem::replace(value, read)));
        }
        list.push(self.pop(statement.span));
    }
}
