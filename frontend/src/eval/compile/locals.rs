//! Where locals live.
//!
//! Invariant: a local is in a register unless it is an aggregate, something takes a ref to it or its address, or a
//! closure shares it. So only an `Assign` in its own function can change such a register.

use super::control::Exit;
use super::places::Location;
use super::{Compiler, Mark};
use crate::eval::bytecode::{Op, Register};
use crate::eval::collect::Holds;
use crate::eval::word::{Format, Word};
use rustc_hash::FxHashMap;
use smelt_tast::{Expr, ExprKind, Function, Id, LabelId, LocalId, Program, Types};

#[derive(Clone, Copy)]
pub enum Binding {
    Constant(Word),
    Register(Register),
    /// The register holds a ref to it.
    Block(Register),
}

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Something takes a ref to it, or its address.
    exposed: bool,
    shared: bool,
}

pub struct Body<'a> {
    pub function: &'a Function,
    pub context: u32,
    pub exits: FxHashMap<LabelId, Exit>,
    /// Where `Return` goes, if the function is inlined.
    pub inlined_return: Option<Exit>,
    bindings: Vec<Option<Binding>>,
    usage: Vec<Usage>,
}

/// The local that a place is part of.
fn variable_of(types: &Types, place: &Expr) -> Option<LocalId> {
    match &place.kind {
        ExprKind::Local(local) => Some(*local),
        ExprKind::Field { base, .. } | ExprKind::Element { base, .. } if types.is_aggregate(base.ty) => {
            variable_of(types, base)
        }
        _ => None,
    }
}

impl<'a> Body<'a> {
    pub fn new(program: &Program, function: &'a Function, context: u32) -> Body<'a> {
        let mut usage = vec![Usage::default(); function.locals.len()];
        let mut note = |expr: &Expr| match &expr.kind {
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => {
                if let Some(local) = variable_of(&program.types, place) {
                    usage[local.index()].exposed = true;
                }
            }
            ExprKind::Closure { captures, .. } => {
                captures.iter().for_each(|&local| usage[local.index()].shared = function.locals[local].mutable)
            }
            _ => {}
        };
        function.body.iter().for_each(|body| body.walk(&mut note));
        let bindings = vec![None; usage.len()];
        Body { function, context, exits: FxHashMap::default(), inlined_return: None, bindings, usage }
    }

    pub fn binding(&self, local: LocalId) -> Option<Binding> {
        self.bindings[local.index()]
    }

    pub fn is_mutable(&self, local: LocalId) -> bool {
        self.function.locals[local].mutable
    }
}

/// Whether evaluating these may assign to a local. It gives up on big ones, so as to take constant time.
pub fn may_assign<'e>(later: impl IntoIterator<Item = &'e Expr>, local: LocalId) -> bool {
    fn search(expr: &Expr, local: LocalId, budget: &mut u32) -> bool {
        let assigns = |place: &Expr| matches!(place.kind, ExprKind::Local(each) if each == local);
        let mut found = *budget == 0 || matches!(&expr.kind, ExprKind::Assign { place, .. } if assigns(place));
        if !found {
            *budget -= 1;
            expr.each_child(|child| found = found || search(child, local, budget));
        }
        found
    }
    let mut budget = 64;
    later.into_iter().any(|expr| search(expr, local, &mut budget))
}

impl Compiler<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let function = self.body.function;
        let closure = self.temporary();
        if !function.captures.is_empty() {
            self.root(closure, Holds::Managed);
        }
        for &parameter in &function.parameters {
            let register = self.temporary();
            self.root(register, self.holds(function.locals[parameter].ty));
        }
        // Room for an instruction that `compile` may put first.
        self.emit(Op::Finish);
        for (register, &parameter) in (1..=Register::MAX).zip(&function.parameters) {
            self.bind_borrowed(parameter, Binding::Register(register));
        }
        for (offset, &capture) in (0..).step_by(8).zip(&function.captures) {
            let register = self.compute(self.capture_holds(capture), |to| Op::LoadWord { to, base: closure, offset });
            if self.body.is_mutable(capture) {
                self.body.bindings[capture.index()] = Some(Binding::Block(register));
            } else {
                self.bind_borrowed(capture, Binding::Register(register));
            }
        }
    }

    pub(super) fn capture_holds(&self, local: LocalId) -> Holds {
        if self.body.is_mutable(local) { Holds::Reference } else { self.holds(self.body.function.locals[local].ty) }
    }

    /// Puts what a closure keeps of a local in a new register.
    pub(super) fn capture(&mut self, local: LocalId) {
        let (to, ty) = (self.temporary(), self.body.function.locals[local].ty);
        match self.local_location(local) {
            Location::Block { base, .. } if self.body.is_mutable(local) || self.program.types.is_aggregate(ty) => {
                self.copy(to, base)
            }
            location => self.load(to, location, ty),
        }
        self.root(to, self.capture_holds(local));
    }

    /// What an expression is, for as long as nothing but `later` runs. An aggregate is not to be written.
    pub(super) fn borrow<'e>(&mut self, value: &Expr, later: impl IntoIterator<Item = &'e Expr>) -> Binding {
        match self.constant_word(value) {
            Some(word) => Binding::Constant(word),
            None => Binding::Register(self.operand(value, later)),
        }
    }

    /// Binds a local to a value that others may hold too.
    pub(super) fn bind_borrowed(&mut self, local: LocalId, value: Binding) {
        let (ty, usage) = (self.body.function.locals[local].ty, self.body.usage[local.index()]);
        let is_aggregate = self.program.types.is_aggregate(ty);
        if !(usage.exposed || self.body.is_mutable(local)) {
            let binding = if is_aggregate { Binding::Block(self.register(value)) } else { value };
            self.body.bindings[local.index()] = Some(binding);
            return;
        }
        let (from, size) = (self.register(value), self.size(ty));
        let copy = |to| if is_aggregate { Op::Duplicate { to, from, ty, size } } else { Op::Move { to, from } };
        let register = self.compute(self.holds(ty), copy);
        self.bind_owned(local, register);
    }

    /// Binds a local to a new register that has its first value.
    fn bind_owned(&mut self, local: LocalId, value: Register) {
        let (declared, usage) = (&self.body.function.locals[local], self.body.usage[local.index()]);
        let ty = declared.ty;
        let block = if self.program.types.is_aggregate(ty) {
            value
        } else if usage.exposed || usage.shared {
            let size = self.size(ty);
            let base = self.compute(Holds::Reference, |to| Op::NewVariable { to, ty, size });
            self.emit(Op::Store { from: value, base, offset: 0, format: Format::of(self.program, ty) });
            // The first value must not stay alive in its old register.
            self.emit(Op::Constant { to: value, word: 0 });
            base
        } else {
            self.body.bindings[local.index()] = Some(Binding::Register(value));
            return;
        };
        if usage.exposed && !usage.shared {
            self.root(block, Holds::Variable);
        }
        if let alignment @ 1.. = declared.qualifiers.alignment {
            self.compute(Holds::Bits, |to| Op::AddressOf { to, from: block, alignment });
        }
        self.body.bindings[local.index()] = Some(Binding::Block(block));
    }

    pub(super) fn declare(&mut self, local: LocalId, value: &Expr) {
        let usage = self.body.usage[local.index()];
        let is_fixed = |local| !self.body.is_mutable(local);
        let is_alias = matches!(self.unchanged(value).kind, ExprKind::Local(other) if is_fixed(other));
        if is_fixed(local) && !usage.exposed && (is_alias || self.constant_word(value).is_some()) {
            let value = self.borrow(value, []);
            return self.bind_borrowed(local, value);
        }
        let register = self.temporary();
        self.expression(value, super::Goal::Into(register));
        self.root(register, self.holds(self.body.function.locals[local].ty));
        self.bind_owned(local, register);
    }

    /// Ends the scopes that have begun since `mark`, on the path that is being compiled.
    pub(super) fn end_scopes(&mut self, mark: Mark) {
        if self.used.variables > mark.variables {
            self.emit(Op::EndScope { roots: mark.roots });
        }
    }
}
