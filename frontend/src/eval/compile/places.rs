//! Places.
//!
//! A place is compiled in two halves, since an `Assign` evaluates its value between them: [`Compiler::path`]
//! evaluates the operands, and [`Compiler::follow`] makes the checks.

use super::locals::Binding;
use super::values::c_name;
use super::{Compiler, Goal};
use crate::eval::bytecode::{Element, Op, Register, Width};
use crate::eval::collect::Holds;
use crate::eval::libc;
use crate::eval::stack::Fault;
use crate::eval::word::{Format, Word};
use smelt_tast::{Expr, ExprKind, GlobalId, Linkage, LocalId, Program, Span, TypeId, TypeKind};

#[derive(Clone, Copy)]
pub enum Location {
    Constant(Word),
    Register(Register),
    /// So far past a ref or the start of an object. A load or a store finds out for itself that the object is nil.
    Block {
        base: Register,
        offset: u32,
        may_be_nil: bool,
    },
    /// So far past a pointer.
    Raw {
        base: Register,
        offset: u32,
    },
    /// An object's element, which has not been checked yet.
    Element {
        object: Register,
        index: Register,
        start: u32,
        stride: u32,
        checked: bool,
    },
}

impl Location {
    pub fn block(base: Register) -> Location {
        Location::Block { base, offset: 0, may_be_nil: false }
    }
}

enum Step {
    Reveal {
        object: Register,
        field: u32,
    },
    Field {
        offset: u32,
    },
    /// Into a fixed array.
    Index {
        index: Register,
        stride: u32,
        length: Option<u64>,
    },
}

struct Path {
    start: Location,
    steps: Vec<(Step, Span)>,
}

const WHOLE_WORD: Width = Width { unused: 0, signed: false };

/// The object, the index and whether they are checked, if this calls a method that only answers a ref to an element.
fn subscript<'e>(program: &Program, call: &'e Expr) -> Option<(&'e Expr, &'e Expr, bool)> {
    let ExprKind::Call { function, arguments } = &call.kind else { return None };
    let callee = &program.functions[*function];
    let ExprKind::RefOf(place) = &callee.body.as_ref()?.kind else { return None };
    let (ExprKind::Element { base, index, checked }, [object, position]) = (&place.kind, &arguments[..]) else {
        return None;
    };
    let is =
        |part: &Expr, parameter: usize| matches!(part.kind, ExprKind::Local(it) if it == callee.parameters[parameter]);
    let forwards = is(base, 0) && is(index, 1) && object.ty == base.ty && program.types.is_managed(base.ty);
    (forwards && program.sources.is_library(callee.span)).then_some((object, position, *checked))
}

impl Compiler<'_> {
    pub(super) fn is_place(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Deref(_) => true,
            ExprKind::Field { .. } | ExprKind::Element { .. } => true,
            ExprKind::Unbox(_) => self.program.types.is_aggregate(expr.ty),
            _ => false,
        }
    }

    pub(super) fn pointer_width(&self) -> Width {
        Width { unused: 64 - self.program.target.pointer_bits(), signed: false }
    }

    pub(super) fn local_location(&mut self, local: LocalId) -> Location {
        match self.body.binding(local) {
            Some(Binding::Constant(word)) => Location::Constant(word),
            Some(Binding::Register(register)) => Location::Register(register),
            Some(Binding::Block(base)) => Location::block(base),
            None => {
                let name = &self.body.function.locals[local].name;
                self.fail(Fault::invalid(format!("`{name}` has no value here")));
                Location::Constant(0)
            }
        }
    }

    fn global_location(&mut self, id: GlobalId) -> Location {
        let global = &self.program.globals[id];
        let foreign = matches!(global.linkage, Linkage::Import | Linkage::Runtime);
        let unknown = foreign && libc::standard_stream(&global.name).is_none();
        let fault = match unknown.then_some(&global.name).or(global.value.as_ref().and_then(c_name)) {
            Some(name) => Fault::NeedsC(format!("reach `{name}`, which C defines").into()),
            None if u64::from(self.size(global.ty)) > self.memory_limit => Fault::OutOfMemory,
            None => {
                let word = self.heap.global(self.program, id);
                return Location::block(self.register(Binding::Constant(word)));
            }
        };
        self.fail(fault);
        Location::block(0)
    }

    /// What is no place gets one, for as long as the registers in use stay so.
    fn path<'e>(&mut self, expr: &'e Expr, later: &mut Vec<&'e Expr>) -> Path {
        let (program, types) = (self.program, &self.program.types);
        let only = |start| Path { start, steps: Vec::new() };
        match &expr.kind {
            ExprKind::Local(local) => only(self.local_location(*local)),
            ExprKind::Global(global) => only(self.global_location(*global)),
            // The call would check the index before `later` runs, which matters unless that does nothing.
            ExprKind::Deref(leader)
                if let Some((object, index, checked)) = subscript(program, leader)
                    && later.iter().all(|each| matches!(each.kind, ExprKind::Constant(_) | ExprKind::Local(_))) =>
            {
                only(self.element(object, index, checked, later))
            }
            ExprKind::Deref(leader) => {
                let base = self.operand(leader, later.iter().copied());
                let is_ref = matches!(types[leader.ty].kind, TypeKind::Ref(_));
                only(if is_ref { Location::block(base) } else { Location::Raw { base, offset: 0 } })
            }
            ExprKind::Unbox(value) if types.is_aggregate(expr.ty) => {
                only(Location::block(self.operand(value, later.iter().copied())))
            }
            ExprKind::Field { base, .. } | ExprKind::Element { base, .. } if base.ty == TypeId::NEVER => {
                only(Location::block(self.evaluate(base)))
            }
            ExprKind::Field { base, index, .. } if types.is_managed(base.ty) => {
                let object = self.operand(base, later.iter().copied());
                let offset = self.heap.shapes.instance(program, base.ty).offsets[*index as usize];
                let mut path = only(Location::Block { base: object, offset, may_be_nil: true });
                if types.fields(base.ty)[*index as usize].mirrored {
                    path.steps.push((Step::Reveal { object, field: *index }, expr.span));
                }
                path
            }
            ExprKind::Field { base, index, .. } => {
                let mut path = self.path(base, later);
                let offset = self.heap.shapes.variable(program, base.ty).offsets[*index as usize];
                path.steps.push((Step::Field { offset }, expr.span));
                path
            }
            ExprKind::Element { base, index, checked } if types.is_managed(base.ty) => {
                only(self.element(base, index, *checked, later))
            }
            ExprKind::Element { base, index, checked } => {
                later.push(index);
                let mut path = self.path(base, later);
                later.pop();
                let index = self.operand(index, later.iter().copied());
                let length = match types[base.ty].kind {
                    TypeKind::Array { length: length @ 1.., .. } if *checked => Some(length),
                    _ => None,
                };
                path.steps.push((Step::Index { index, stride: self.size(expr.ty), length }, expr.span));
                path
            }
            _ if types.is_aggregate(expr.ty) => only(Location::block(self.evaluate(expr))),
            _ => only(Location::Register(self.evaluate(expr))),
        }
    }

    fn element(&mut self, base: &Expr, index: &Expr, checked: bool, later: &[&Expr]) -> Location {
        let object = self.operand(base, later.iter().copied().chain([index]));
        let index = self.operand(index, later.iter().copied());
        let shape = self.heap.shapes.instance(self.program, base.ty);
        Location::Element { object, index, start: shape.size, stride: shape.stride(), checked }
    }

    fn follow(&mut self, path: Path) -> Location {
        let (mut location, span) = (path.start, self.span);
        for (step, at) in path.steps {
            self.span = at;
            if let Location::Element { .. } = location {
                location = Location::block(self.reference(location, TypeId::VOID));
            }
            match (step, &mut location) {
                (Step::Reveal { object, field }, _) => self.emit(Op::Reveal { object, field }),
                (Step::Field { offset: more }, Location::Block { offset, .. } | Location::Raw { offset, .. }) => {
                    *offset = offset.saturating_add(more)
                }
                (Step::Index { index, stride, length }, Location::Block { base, may_be_nil, .. }) => {
                    if std::mem::take(may_be_nil) {
                        self.emit(Op::CheckNil { value: *base });
                    }
                    length.into_iter().for_each(|length| self.emit(Op::CheckIndex { index, length }));
                    *base = self.compute(Holds::Reference, |to| Op::Index { to, base: *base, index, stride });
                }
                (Step::Index { index, stride, length }, Location::Raw { base, .. }) => {
                    length.into_iter().for_each(|length| self.emit(Op::CheckIndex { index, length }));
                    let width = self.pointer_width();
                    *base = self.compute(Holds::Bits, |to| Op::Offset { to, base: *base, index, stride, width });
                }
                // An aggregate is always in memory, unless the code has already failed.
                _ => {}
            }
        }
        self.span = span;
        location
    }

    pub(super) fn locate(&mut self, place: &Expr) -> Location {
        let path = self.path(place, &mut Vec::new());
        self.follow(path)
    }

    /// A register with a ref to a location of this type.
    pub(super) fn reference(&mut self, location: Location, ty: TypeId) -> Register {
        match location {
            Location::Block { base, offset, may_be_nil } => {
                if may_be_nil {
                    self.emit(Op::CheckNil { value: base });
                }
                let moved = |to| Op::AddConstant { to, left: base, right: offset.into(), width: WHOLE_WORD };
                if offset == 0 { base } else { self.compute(Holds::Reference, moved) }
            }
            Location::Raw { base, offset } => self.compute(Holds::Reference, |to| Op::Locate { to, base, offset }),
            Location::Element { object, index, start, stride, checked } => {
                self.compute(Holds::Reference, |to| Op::ElementRef { to, object, index, start, stride, checked })
            }
            Location::Constant(_) | Location::Register(_) => {
                let (size, from) = (self.size(ty), self.temporary());
                let base = self.compute(Holds::Reference, |to| Op::NewVariable { to, ty, size });
                self.load(from, location, ty);
                self.store(Location::block(base), ty, from);
                base
            }
        }
    }

    pub(super) fn address(&mut self, place: &Expr, to: Register) {
        match self.locate(place) {
            Location::Raw { base, offset } => {
                self.emit(Op::AddConstant { to, left: base, right: offset.into(), width: self.pointer_width() })
            }
            location => {
                let from = self.reference(location, place.ty);
                self.emit(Op::AddressOf { to, from, alignment: 0 });
            }
        }
    }

    pub(super) fn load(&mut self, to: Register, location: Location, ty: TypeId) {
        let format = Format::of(self.program, ty);
        match location {
            Location::Constant(word) => self.emit(Op::Constant { to, word }),
            Location::Register(from) => self.copy(to, from),
            Location::Block { .. } if format.size() == 0 => drop(self.reference(location, ty)),
            _ if self.program.types.is_aggregate(ty) => {
                let (from, size) = (self.reference(location, ty), self.size(ty));
                self.emit(Op::Duplicate { to, from, ty, size });
            }
            Location::Block { base, offset, .. } if format == Format::WORD => {
                self.emit(Op::LoadWord { to, base, offset })
            }
            Location::Block { base, offset, .. } => self.emit(Op::Load { to, base, offset, format }),
            Location::Raw { base, offset } => self.emit(Op::LoadRaw { to, base, offset, format }),
            Location::Element { object, index, start, checked, .. } => {
                let at = Element { object, index, start, checked };
                self.emit(match format {
                    Format::WORD => Op::LoadWordElement { to, at },
                    Format::BYTE => Op::LoadByteElement { to, at },
                    _ => Op::LoadElement { to, at, format },
                })
            }
        }
    }

    pub(super) fn store(&mut self, location: Location, ty: TypeId, from: Register) {
        let format = Format::of(self.program, ty);
        match location {
            Location::Constant(_) => self.fail(Fault::invalid("write to a constant")),
            Location::Register(to) => self.copy(to, from),
            Location::Block { .. } if format.size() == 0 => drop(self.reference(location, ty)),
            _ if self.program.types.is_aggregate(ty) => {
                let (destination, size) = (self.reference(location, ty), self.size(ty));
                self.emit(Op::Copy { destination, source: from, size });
            }
            Location::Block { base, offset, .. } if format == Format::WORD => {
                self.emit(Op::StoreWord { from, base, offset })
            }
            Location::Block { base, offset, .. } => self.emit(Op::Store { from, base, offset, format }),
            Location::Raw { base, offset } => self.emit(Op::StoreRaw { from, base, offset, format }),
            Location::Element { object, index, start, checked, .. } => {
                let at = Element { object, index, start, checked };
                self.emit(match format {
                    Format::WORD => Op::StoreWordElement { from, at },
                    Format::BYTE => Op::StoreByteElement { from, at },
                    _ => Op::StoreElement { from, at, format },
                })
            }
        }
    }

    pub(super) fn assign(&mut self, place: &Expr, value: &Expr) {
        let path = self.path(place, &mut vec![value]);
        if let Location::Register(to) = path.start {
            return self.expression(value, Goal::Into(to));
        }
        // Nothing runs between here and the store, so an aggregate is copied straight from where it lies.
        let from = if self.program.types.is_aggregate(value.ty) {
            self.span = value.span;
            let location = self.locate(value);
            self.reference(location, value.ty)
        } else {
            self.operand(value, [])
        };
        self.span = place.span;
        let location = self.follow(path);
        self.store(location, place.ty, from);
    }
}
