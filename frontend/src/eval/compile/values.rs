//! Operands, and the expressions that are neither control nor places.

use super::integers::IntegerOperation;
use super::locals::{Binding, may_assign};
use super::places::Location;
use super::{Compiler, Goal};
use crate::eval::bytecode::{Op, Register};
use crate::eval::collect::Holds;
use crate::eval::small::Shortcut;
use crate::eval::stack::Fault;
use crate::eval::word::{self, Format, Word, block_of, scalar_of};
use smelt_tast::{Constant, Expr, ExprKind, Name, Primitive, Scalar, TypeId, fold};

/// The first name in a constant that only C knows the value of.
pub fn c_name(constant: &Constant) -> Option<&Name> {
    match constant {
        Constant::Named(name) => Some(name),
        Constant::Aggregate(parts) => parts.iter().find_map(c_name),
        Constant::Member(_, inner) | Constant::Boxed(_, inner) => c_name(inner),
        _ => None,
    }
}

impl Compiler<'_> {
    /// An expression without the casts that leave its word as it is.
    pub(super) fn unchanged<'e>(&self, mut expr: &'e Expr) -> &'e Expr {
        loop {
            expr = match &expr.kind {
                ExprKind::Cast(inner) => inner,
                ExprKind::Block(parts) if parts.len() == 1 && parts[0].ty == expr.ty => &parts[0],
                ExprKind::Primitive { primitive: Primitive::Convert | Primitive::BitCast, arguments } => {
                    let scalars = [arguments[0].ty, expr.ty].map(|ty| scalar_of(self.program, ty));
                    match scalars {
                        [
                            Some(Scalar::Integer { bits, signed }),
                            Some(Scalar::Integer { bits: wider, signed: keeps }),
                        ] if wider == 64 || (bits <= wider && signed == keeps) || (bits < wider && !signed) => {
                            &arguments[0]
                        }
                        _ => return expr,
                    }
                }
                _ => return expr,
            }
        }
    }

    /// The word of an expression that is no aggregate, if it is known now. Inlining makes many known.
    pub(super) fn constant_word(&mut self, expr: &Expr) -> Option<Word> {
        self.constant_within(expr, 4)
    }

    fn constant_within(&mut self, expr: &Expr, depth: u32) -> Option<Word> {
        let (expr, program, depth) = (self.unchanged(expr), self.program, depth.checked_sub(1)?);
        match &expr.kind {
            ExprKind::Constant(value) if !program.types.is_aggregate(expr.ty) && c_name(value).is_none() => {
                let word = self.heap.word_of(program, expr.ty, value);
                if let (Constant::Boxed(..), Some(block)) = (value, word::object(word)) {
                    self.heap.keep(block);
                }
                Some(word)
            }
            ExprKind::Local(local) => match self.body.binding(*local)? {
                Binding::Constant(word) => Some(word),
                _ => None,
            },
            ExprKind::IsKindOf { value, ty } => {
                let value = self.constant_within(value, depth)?;
                Some(program.types.is_subtype(self.heap.type_of(value), *ty).into())
            }
            ExprKind::Primitive { primitive: Primitive::HasCompiler, .. } => Some(1),
            ExprKind::Primitive { primitive: Primitive::ThroughC, .. } => Some(0),
            ExprKind::Primitive { primitive, arguments } => {
                let first = self.constant_within(arguments.first()?, depth)?;
                let scalar = scalar_of(program, arguments[0].ty);
                match (primitive, &arguments[1..]) {
                    (Primitive::SmallValue, []) => Some(word::small_value(first) as Word),
                    (Primitive::SmallInteger, []) => Some(word::small_integer(first as i64)),
                    (Primitive::Convert, []) => Some(fold::convert(scalar?, scalar_of(program, expr.ty)?, first)),
                    (_, []) => fold::unary(*primitive, scalar?, first),
                    (_, [second]) => fold::binary(*primitive, scalar?, first, self.constant_within(second, depth)?),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The register that already has an expression's value, which is no aggregate.
    pub(super) fn register_of(&self, expr: &Expr) -> Option<Register> {
        let ExprKind::Local(local) = self.unchanged(expr).kind else { return None };
        if let Binding::Register(register) = self.body.binding(local)? { Some(register) } else { None }
    }

    /// A register that has an expression's value, and keeps it while `later` runs. An aggregate is not to be written.
    pub(super) fn operand<'e>(&mut self, expr: &Expr, later: impl IntoIterator<Item = &'e Expr>) -> Register {
        if let ExprKind::Local(local) = self.unchanged(expr).kind {
            let is_fixed = !self.body.is_mutable(local);
            match self.body.binding(local) {
                Some(Binding::Register(register)) if is_fixed || !may_assign(later, local) => return register,
                Some(Binding::Block(block)) if is_fixed && self.program.types.is_aggregate(expr.ty) => return block,
                _ => {}
            }
        }
        self.evaluate(expr)
    }

    /// The operands of an instruction that takes them all.
    pub(super) fn operands<const N: usize>(&mut self, arguments: &[Expr]) -> [Register; N] {
        std::array::from_fn(|index| self.operand(&arguments[index], &arguments[index + 1..]))
    }

    pub(super) fn register(&mut self, binding: Binding) -> Register {
        match binding {
            Binding::Constant(word) => self.compute(Holds::Bits, |to| Op::Constant { to, word }),
            Binding::Register(register) | Binding::Block(register) => register,
        }
    }

    /// An aggregate arrives in a block that nothing else holds.
    pub(super) fn value(&mut self, expr: &Expr, to: Register) {
        if let Some(word) = self.constant_word(expr) {
            return self.emit(Op::Constant { to, word });
        }
        let (program, ty) = (self.program, expr.ty);
        let plain = self.unchanged(expr);
        if !std::ptr::eq(plain, expr) {
            return self.expression(plain, Goal::Into(to));
        }
        let needs_c = |what: &str| Fault::NeedsC(what.into());
        match &expr.kind {
            ExprKind::Constant(value) => self.aggregate_constant(value, ty, to),
            _ if self.is_place(expr) => {
                let location = self.locate(expr);
                self.load(to, location, ty);
            }
            ExprKind::Let { local, value } => self.declare(*local, value),
            ExprKind::Assign { place, value } => self.assign(place, value),
            ExprKind::RefOf(place) => match self.locate(place) {
                Location::Element { object, index, start, stride, checked } => {
                    self.emit(Op::ElementRef { to, object, index, start, stride, checked })
                }
                location => {
                    let from = self.reference(location, place.ty);
                    self.copy(to, from);
                }
            },
            ExprKind::AddressOf(place) => self.address(place, to),

            _ if let Some(operation) = IntegerOperation::of(program, expr) => match operation.shortcut {
                Shortcut::Comparison(_) => self.truth(expr, to),
                Shortcut::Arithmetic(_) => self.integer_operation(operation, Goal::Into(to)),
            },
            ExprKind::Call { function, arguments } => {
                let call = self.arguments(None, arguments, to);
                self.emit(Op::Call { call, function: *function });
            }
            ExprKind::Apply { callee, arguments, .. } => {
                let call = self.arguments(Some(callee), arguments, to);
                let is_closure = program.types.is_managed(callee.ty);
                self.emit(if is_closure { Op::ApplyClosure { call } } else { Op::ApplyPointer { call } });
            }
            ExprKind::Send { message, arguments } => {
                let call = self.arguments(None, arguments, to);
                self.emit(Op::Send { call, message: *message, is_dropped: false });
            }
            ExprKind::Primitive { primitive, arguments } if !self.is_jump(*primitive, arguments) => {
                self.primitive(*primitive, arguments, ty, to)
            }
            ExprKind::Primitive { .. } | ExprKind::IsKindOf { .. } => self.truth(expr, to),

            ExprKind::New { fields, length } => self.instance(ty, fields, length.as_deref(), to),
            ExprKind::Closure { function, captures } => self.closure(*function, captures, ty, to),
            ExprKind::Box(value) if program.types.is_aggregate(value.ty) => {
                let from = self.evaluate(value);
                self.emit(Op::BoxAggregate { to, from });
            }
            ExprKind::Box(value) if value.ty == TypeId::BOOLEAN => {
                self.one_of(value, [true, false].map(word::boolean), to)
            }
            ExprKind::Box(value) => {
                let from = self.operand(value, []);
                self.emit(Op::Box { to, from, ty: value.ty, format: Format::of(program, value.ty) });
            }
            ExprKind::Unbox(value) => {
                let from = self.operand(value, []);
                self.unbox(from, ty, to);
            }
            ExprKind::Narrow(value) => {
                let value = self.operand(value, []);
                if program.types.is_managed(ty) {
                    self.emit(Op::CheckKindOf { value, ty });
                    self.copy(to, value);
                } else {
                    self.emit(Op::CheckBox { value, ty });
                    self.unbox(value, ty, to);
                }
            }

            ExprKind::Label(_) | ExprKind::Goto(_) => self.fail(needs_c("run C's `goto`")),
            ExprKind::Verbatim { .. } => self.fail(needs_c("run verbatim C")),
            ExprKind::CallUndeclared { name, .. } => self.fail(needs_c(&format!("call the C function `{name}`"))),
            ExprKind::Preprocessed { condition, .. } => self.fail(needs_c(&format!("decide `#if {condition}`"))),
            ExprKind::COperator { .. } => self.fail(needs_c("do arithmetic by C's rules")),
            _ => self.expression(expr, Goal::Into(to)),
        }
        if ty == TypeId::NEVER {
            self.fail(Fault::invalid("code that is marked as unreachable was reached"));
        }
    }

    fn aggregate_constant(&mut self, value: &Constant, ty: TypeId, to: Register) {
        let size = self.size(ty);
        if let Some(name) = c_name(value) {
            self.fail(Fault::NeedsC(format!("know the value of the C constant `{name}`").into()));
        } else if *value == Constant::Zero || u64::from(size) > self.memory_limit {
            self.emit(Op::NewVariable { to, ty, size });
        } else {
            let word = self.heap.word_of(self.program, ty, value);
            self.heap.keep(block_of(word));
            let from = self.register(Binding::Constant(word));
            self.emit(Op::Duplicate { to, from, ty, size });
        }
    }

    fn unbox(&mut self, from: Register, ty: TypeId, to: Register) {
        if self.program.types.is_aggregate(ty) {
            self.load(to, Location::block(from), ty);
        } else {
            self.emit(Op::Unbox { to, from, format: Format::of(self.program, ty) });
        }
    }

    fn instance(&mut self, class: TypeId, fields: &[Expr], length: Option<&Expr>, to: Register) {
        let later = |index: usize| fields[index + 1..].iter().chain(length);
        let values: Vec<Register> = (0..fields.len()).map(|index| self.operand(&fields[index], later(index))).collect();
        let length = length.map(|length| self.operand(length, []));
        let shape = self.heap.shapes.instance(self.program, class);
        let base = if values.contains(&to) { self.temporary() } else { to };
        self.emit(match length {
            Some(length) => Op::NewWithElements { to: base, class, length },
            None => Op::New { to: base, class, size: shape.size },
        });
        for ((field, &offset), from) in self.program.types.fields(class).iter().zip(&shape.offsets).zip(values) {
            self.store(Location::Block { base, offset, may_be_nil: false }, field.ty, from);
        }
        self.copy(to, base);
    }
}
