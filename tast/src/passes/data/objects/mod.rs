//! Rewrites every type, constant and operation on managed values in terms of pointers and structs.
//!
//! Invariant: afterwards types match exactly, since a cast stands wherever a subtype stood for its supertype.

mod allocation;
mod barrier;
mod boxing;
pub mod classes;
pub mod image;
pub mod representation;
pub mod shapes;

use super::refs::{is_behind_ref, is_in_object, is_ref};
use super::{Lowering, build};
use crate::heap::{Boxing, Service};
use crate::passes::edit::has_label;
use crate::{Constant, Expr, ExprKind, FunctionId, Primitive, Span, TypeId};

pub(super) fn lower(lowering: &mut Lowering) {
    lowering.representation.source = lowering.program.types.clone();
    let functions: Vec<FunctionId> = lowering.program.functions.ids().collect();
    for &id in &functions {
        lowering.program.functions[id].result = lowering.lower_type(lowering.program.functions[id].result);
        for local in lowering.program.functions[id].locals.ids() {
            let ty = lowering.lower_type(lowering.program.functions[id].locals[local].ty);
            lowering.program.functions[id].locals[local].ty = ty;
        }
    }
    for id in lowering.program.globals.ids() {
        let global = &mut lowering.program.globals[id];
        let (ty, value) = (global.ty, global.value.take());
        lowering.program.globals[id].value = value.map(|value| lowering.lower_constant(&value, ty, false));
        lowering.program.globals[id].ty = lowering.lower_type(ty);
        lowering.note_global(id);
    }
    for id in functions {
        let body = lowering.program.functions[id].body.take();
        lowering.program.functions[id].body = body.map(|body| Objects { lowering, function: id }.lower(body));
    }
}

/// An `If`, unless lowering has settled its condition, as it does when a ref turns out to be a pointer.
fn choose(condition: Expr, then: Expr, otherwise: Expr, ty: TypeId) -> Expr {
    match condition.as_constant() {
        Some(Constant::Integer(0)) if !has_label(&then) => otherwise,
        Some(Constant::Integer(1)) if !has_label(&otherwise) => then,
        _ => Expr::choose(condition, then, otherwise, ty, Span::NONE),
    }
}

struct Objects<'a, 'p> {
    lowering: &'a mut Lowering<'p>,
    function: FunctionId,
}

impl Objects<'_, '_> {
    fn lower(&mut self, expr: Expr) -> Expr {
        let (ty, span) = (self.lowering.lower_type(expr.ty), expr.span);
        let lowered = self.lower_node(expr, ty);
        Expr { span, ..self.lowering.coerce(lowered, ty) }
    }

    fn lower_as(&mut self, expr: Expr, ty: TypeId) -> Expr {
        let lowered = self.lower(expr);
        self.lowering.coerce(lowered, ty)
    }

    fn lower_all(&mut self, exprs: Vec<Expr>) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.lower(expr)).collect()
    }

    fn is_managed(&self, expr: &Expr) -> bool {
        self.lowering.source().is_managed(expr.ty)
    }

    /// Looks through casts to a supertype.
    fn narrowest_type(&self, value: &Expr) -> TypeId {
        match &value.kind {
            ExprKind::Cast(inner) if self.lowering.source().is_subtype(inner.ty, value.ty) => {
                self.narrowest_type(inner)
            }
            _ => value.ty,
        }
    }

    fn is_general_ref(&self, expr: &Expr) -> bool {
        self.lowering.heap_refs && is_ref(self.lowering.source(), expr.ty)
    }

    /// `ty` is the lowered type of `expr`.
    fn lower_node(&mut self, expr: Expr, ty: TypeId) -> Expr {
        let span = expr.span;
        let kind = match expr.kind {
            ExprKind::Constant(value) => ExprKind::Constant(self.lowering.lower_constant(&value, expr.ty, true)),
            ExprKind::Local(local) => {
                return Expr::local(local, self.lowering.program.functions[self.function].locals[local].ty, span);
            }
            ExprKind::Field { base, index, .. } if self.is_managed(&base) => {
                let (member, object) = (self.lowering.locate_field(base.ty, index), self.lower(*base));
                return self.lowering.object_member(object, member);
            }
            ExprKind::Element { base, index, .. } if self.is_managed(&base) => {
                let (class, object, index) = (base.ty, self.lower(*base), self.lower(*index));
                let address = build::binary(self.lowering.elements(object, class), Primitive::Offset, index);
                return build::deref(&self.lowering.program.types, address);
            }
            ExprKind::Deref(reference) if self.is_general_ref(&reference) => {
                let reference = self.lower(*reference);
                return self.lowering.follow(reference, ty);
            }
            ExprKind::RefOf(place) if self.lowering.heap_refs => return self.general_ref(*place, None),
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => {
                let place = self.lower(*place);
                return match place.kind {
                    ExprKind::Deref(pointer) => *pointer,
                    _ => place.wrap(ExprKind::AddressOf, ty),
                };
            }
            ExprKind::Let { local, value } => {
                let ty = self.lowering.program.functions[self.function].locals[local].ty;
                ExprKind::Let { local, value: Box::new(self.lower_as(*value, ty)) }
            }
            ExprKind::Assign { place, value } => return self.assign(*place, *value),
            ExprKind::Return(value) => {
                let result = self.lowering.program.functions[self.function].result;
                ExprKind::Return(Box::new(self.lower_as(*value, result)))
            }
            ExprKind::If { condition, then, otherwise } => {
                let (condition, then) = (self.lower(*condition), self.lower_as(*then, ty));
                return choose(condition, then, self.lower_as(*otherwise, ty), ty);
            }
            ExprKind::Call { function, arguments } => {
                let arguments = self.lower_all(arguments);
                let call = self.lowering.call(function, arguments);
                return if matches!(ty, TypeId::VOID | TypeId::NEVER) { Expr { ty, ..call } } else { call };
            }
            ExprKind::Apply { callee, arguments, .. } => {
                let (callee, mut arguments) = (Box::new(self.lower(*callee)), self.lower_all(arguments));
                let signature = self.lowering.program.types.signature(callee.ty);
                for (argument, &ty) in arguments.iter_mut().zip(signature.iter().flat_map(|each| &each.parameters)) {
                    *argument = self.lowering.coerce(argument.take(), ty);
                }
                ExprKind::Apply { callee, arguments, checked: false }
            }
            ExprKind::Primitive { primitive, arguments } => return self.primitive(primitive, arguments, ty, span),
            ExprKind::New { fields, length } => {
                let (fields, length) = (self.lower_all(fields), length.map(|length| self.lower(*length)));
                return self.lowering.construct(expr.ty, fields, length);
            }
            ExprKind::Box(value) => {
                match value.as_constant().and_then(|each| self.lowering.immediate(value.ty, each)) {
                    Some(immediate) => ExprKind::Constant(immediate),
                    None => {
                        let (boxed, value) = (value.ty, self.lower(*value));
                        return self.lowering.boxed(value, boxed);
                    }
                }
            }
            ExprKind::Unbox(value) => {
                let value = self.lower(*value);
                return self.lowering.unboxed(value, expr.ty);
            }
            ExprKind::Cast(value) if self.is_managed(&value) => return self.lower(*value),
            ExprKind::IsKindOf { value, ty } => {
                let (declared, value) = (self.narrowest_type(&value), self.lower(*value));
                return self.lowering.is_kind_of(value, declared, ty);
            }
            kind => {
                let mut same = Expr::new(kind, ty, span);
                same.each_child_mut(|child| *child = self.lower(child.take()));
                return same;
            }
        };
        Expr::new(kind, ty, span)
    }

    fn assign(&mut self, place: Expr, value: Expr) -> Expr {
        let source = self.lowering.source();
        let never_young = match &value.kind {
            ExprKind::Constant(_) | ExprKind::Primitive { primitive: Primitive::SmallInteger, .. } => true,
            ExprKind::Box(boxed) => self.lowering.boxing(boxed.ty) == Boxing::Narrow,
            _ => false,
        };
        let needs_barrier = !never_young && source.holds_managed(place.ty);
        let in_object = is_in_object(source, &place);
        let through_ref = self.lowering.heap_refs && is_behind_ref(source, &place);
        let ty = self.lowering.lower_type(place.ty);
        let value = self.lower_as(value, ty);
        if needs_barrier && through_ref {
            let reference = self.general_ref(place, None);
            return self.lowering.store_through(reference, value, ty);
        }
        let place = self.lower(place);
        if needs_barrier && in_object { self.lowering.store(place, value) } else { build::assign(place, value) }
    }

    /// An object and an offset for a place that is yet to be lowered, or for so many bytes into it.
    fn general_ref(&mut self, place: Expr, inside: Option<Expr>) -> Expr {
        let word = self.lowering.word();
        let plus = |offset: Expr, inside: Option<Expr>| match inside {
            None => offset,
            Some(inside) => match (offset.as_constant(), inside.as_constant()) {
                (Some(Constant::Integer(one)), Some(Constant::Integer(other))) => {
                    build::integer((one + other) as u64, word)
                }
                _ => build::binary(offset, Primitive::Add, inside),
            },
        };
        let offset_in = |lowering: &Lowering, record: TypeId, index: u32| {
            build::integer(lowering.program.layouts().record(record).offsets[index as usize], word)
        };
        let source = self.lowering.source();
        let (object, offset) = match place.kind {
            _ if !is_in_object(source, &place) && !is_behind_ref(source, &place) => {
                let place = self.lower(place);
                let address = build::address_of(&mut self.lowering.program.types, place);
                let any = self.lowering.any_value();
                (build::zero(&self.lowering.program.types, any), build::cast(address, word))
            }
            ExprKind::Deref(reference) => {
                let whole = self.lower(*reference);
                return if let Some(inside) = inside { self.lowering.narrow_ref(whole, inside) } else { whole };
            }
            ExprKind::Field { base, index, .. } if !self.is_managed(&base) => {
                let record = self.lowering.lower_type(base.ty);
                return self.general_ref(*base, Some(plus(offset_in(self.lowering, record, index), inside)));
            }
            ExprKind::Field { base, index, .. } => {
                let (class, index) = self.lowering.locate_field(base.ty, index);
                let record = self.lowering.object_struct(class);
                (self.lower(*base), offset_in(self.lowering, record, index))
            }
            ExprKind::Element { base, index, .. } => {
                let element = self.lowering.lower_type(place.ty);
                let index = build::convert(self.lower(*index), word);
                let offset = build::with_number(index, Primitive::Multiply, self.lowering.layout(element).size);
                if !self.is_managed(&base) {
                    return self.general_ref(*base, Some(plus(offset, inside)));
                }
                let record = self.lowering.object_struct(base.ty);
                (self.lower(*base), plus(build::integer(self.lowering.layout(record).size, word), Some(offset)))
            }
            ExprKind::Unbox(value) => {
                let record = self.lowering.object_struct(place.ty);
                (self.lower(*value), offset_in(self.lowering, record, 1))
            }
            _ => unreachable!("only fields, elements and boxes are parts of objects"),
        };
        self.lowering.make_ref(object, plus(offset, inside))
    }

    fn primitive(&mut self, primitive: Primitive, arguments: Vec<Expr>, ty: TypeId, span: Span) -> Expr {
        let declared = arguments.first().map_or(TypeId::VOID, |first| self.narrowest_type(first));
        let is_general_ref = arguments.first().is_some_and(|first| self.is_general_ref(first));
        let mut arguments = self.lower_all(arguments);
        let lowering = &mut *self.lowering;
        let service = match primitive {
            Primitive::Not
                if let (Some(Constant::Integer(value)), TypeId::BOOLEAN) = (arguments[0].as_constant(), ty) =>
            {
                return Expr::boolean(*value == 0, span);
            }
            Primitive::Identical => return lowering.identical(arguments[0].take(), arguments[1].take()),
            Primitive::SmallInteger => return lowering.small_integer(arguments[0].take()),
            Primitive::SmallValue => return lowering.small_value(arguments[0].take()),
            Primitive::TypeOf => return lowering.type_of(arguments[0].take(), declared),
            Primitive::Length => return lowering.length(arguments[0].take(), declared),
            Primitive::Offset if is_general_ref => {
                let element = lowering.lower_type(lowering.source().pointee(declared).expect("a ref leads somewhere"));
                let count = build::convert(arguments[1].take(), lowering.word());
                let bytes = build::with_number(count, Primitive::Multiply, lowering.layout(element).size);
                return lowering.narrow_ref(arguments[0].take(), bytes);
            }
            Primitive::StaysPut if !is_general_ref => return Expr::boolean(true, span),
            Primitive::StaysPut => {
                arguments[0] = lowering.ref_object(arguments[0].take());
                Service::StaysPut
            }
            Primitive::CompileCode => return lowering.compile_code(arguments),
            Primitive::IdentityHash => Service::IdentityHash,
            Primitive::Clone => Service::Clone,
            Primitive::CopyElements => Service::CopyElements,
            Primitive::Collect => Service::Collect,
            Primitive::Pin => Service::Pin,
            Primitive::Unpin => Service::Unpin,
            Primitive::WatchDeath => Service::WatchDeath,
            Primitive::NextDead => Service::NextDead,
            Primitive::NewHandle => Service::NewHandle,
            Primitive::HandleValue => Service::HandleValue,
            Primitive::FreeHandle => Service::FreeHandle,
            _ => return Expr::primitive(primitive, arguments, ty, span),
        };
        lowering.service(service, arguments)
    }
}
