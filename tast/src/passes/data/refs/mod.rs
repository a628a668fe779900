//! Decides what each ref is, and specialises functions by the kinds of their refs.
//!
//! Invariant: afterwards, what still has a `Ref` type is an object and an offset, and every other ref is a pointer.
//! A pointer leads into the heap only while nothing can collect, and no managed value is then stored through it.
//! Closures, function pointers, captures and mutable ref locals take the general kind; C takes pointers.

mod lives;

use super::Lowering;
use crate::{
    Constant, Expr, ExprKind, Function, FunctionId, Linkage, LocalId, Primitive, Program, TypeId, TypeKind, Types,
    place_root,
};
use lives::Hazards;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Pointer,
    General,
}

pub(super) fn specialise(lowering: &mut Lowering) {
    let program = &*lowering.program;
    let mut heap_refs = false;
    super::walk_program(program, |_, expr| {
        heap_refs |= matches!(&expr.kind, ExprKind::RefOf(place) if is_in_object(&program.types, place));
    });
    if !heap_refs {
        return;
    }
    let mut address_taken = address_taken(program);
    address_taken.extend(lowering.stencils.functions());
    let ids: Vec<FunctionId> = program.functions.ids().collect();
    lowering.heap_refs = true;
    let mut refs = Refs {
        hazards: Hazards::find(lowering),
        lowering,
        originals: FxHashMap::default(),
        variants: FxHashMap::default(),
        pending: Vec::new(),
    };

    // A function keeps its id for its first variant, so those that others know by id go first.
    for &id in &ids {
        if refs.lowering.program.functions[id].linkage != Linkage::Internal {
            refs.request(id, refs.all(id, Kind::Pointer), Some(Kind::Pointer));
        } else if address_taken.contains(&id) {
            refs.request(id, refs.all(id, Kind::General), Some(Kind::General));
        }
    }
    for with_refs in [false, true] {
        for &id in &ids {
            let kinds = refs.all(id, Kind::Pointer);
            if kinds.is_empty() != with_refs && !refs.originals.contains_key(&id) {
                refs.request(id, kinds, None);
            }
            while let Some(key) = refs.pending.pop() {
                refs.write(&key);
            }
        }
    }
}

pub fn is_ref(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty].kind, TypeKind::Ref(_))
}

/// Whether a place is itself a part of an object, with no ref between.
pub fn is_in_object(types: &Types, place: &Expr) -> bool {
    match &place_root(types, place).kind {
        ExprKind::Field { base, .. } | ExprKind::Element { base, .. } => types.is_managed(base.ty),
        ExprKind::Unbox(_) => true,
        _ => false,
    }
}

pub fn is_behind_ref(types: &Types, place: &Expr) -> bool {
    matches!(&place_root(types, place).kind, ExprKind::Deref(from) if is_ref(types, from.ty))
}

pub fn address_taken(program: &Program) -> FxHashSet<FunctionId> {
    let mut functions = FxHashSet::default();
    super::each_constant(program, |constant| {
        if let Constant::Function(function) = constant {
            functions.insert(*function);
        }
    });
    functions
}

/// A function, and the kinds of its ref parameters.
type Key = (FunctionId, Vec<Kind>);

struct Variant {
    id: FunctionId,
    /// The kind of its result, once that is settled.
    result: Option<Kind>,
    begun: bool,
}

struct Refs<'a, 'p> {
    lowering: &'a mut Lowering<'p>,
    hazards: Hazards,
    /// Each function that has a variant, as it was, with its `Hazards::safe_locals`.
    originals: FxHashMap<FunctionId, (Function, FxHashSet<LocalId>)>,
    variants: FxHashMap<Key, Variant>,
    pending: Vec<Key>,
}

impl Refs<'_, '_> {
    fn types(&self) -> &Types {
        &self.lowering.program.types
    }

    fn original(&self, id: FunctionId) -> &Function {
        self.originals.get(&id).map_or(&self.lowering.program.functions[id], |(function, _)| function)
    }

    fn ref_parameters(&self, id: FunctionId) -> Vec<usize> {
        let Function { parameters, locals, .. } = self.original(id);
        (0..parameters.len()).filter(|&index| is_ref(self.types(), locals[parameters[index]].ty)).collect()
    }

    fn all(&self, id: FunctionId, kind: Kind) -> Vec<Kind> {
        vec![kind; self.ref_parameters(id).len()]
    }

    fn request(&mut self, id: FunctionId, kinds: Vec<Kind>, result: Option<Kind>) -> Key {
        let key = (id, kinds);
        if self.variants.contains_key(&key) {
            return key;
        }
        // Until it is written, a variant's row only holds its place.
        let stand_in = Function::new("", TypeId::VOID, crate::Span::NONE);
        let variant = if self.originals.contains_key(&id) {
            let variant = self.lowering.program.functions.push(stand_in);
            self.lowering.collecting.raise(variant, self.lowering.collecting.function(id));
            variant
        } else {
            let function = std::mem::replace(&mut self.lowering.program.functions[id], stand_in);
            let safe = self.hazards.safe_locals(self.lowering, &function);
            self.originals.insert(id, (function, safe));
            id
        };
        self.variants.insert(key.clone(), Variant { id: variant, result, begun: false });
        self.pending.push(key.clone());
        key
    }

    fn variant(&mut self, key: &Key) -> &mut Variant {
        self.variants.get_mut(key).expect("the variant has been requested")
    }

    fn write(&mut self, key: &Key) {
        if std::mem::replace(&mut self.variant(key).begun, true) {
            return;
        }
        let mut function = self.original(key.0).clone();
        for (index, &kind) in self.ref_parameters(key.0).into_iter().zip(&key.1) {
            let local = &mut function.locals[function.parameters[index]];
            local.ty = self.type_of_kind(local.ty, kind);
        }
        let mut body = function.body.take();
        body.iter_mut().for_each(|body| body.rewrite(&mut |expr| self.retype(key.0, &mut function, expr)));

        if is_ref(self.types(), function.result) {
            let general = |expr: &Expr| matches!(&expr.kind, ExprKind::Return(value) if is_ref(self.types(), value.ty));
            let found = if body.iter().any(|body| body.any(&mut &general)) { Kind::General } else { Kind::Pointer };
            let kind = *self.variant(key).result.get_or_insert(found);
            function.result = self.type_of_kind(function.result, kind);
            if let Some(body) = &mut body {
                body.rewrite(&mut |expr| {
                    if let ExprKind::Return(value) = &mut expr.kind {
                        self.convert(value, kind);
                    }
                });
            }
        }
        let id = self.variant(key).id;
        self.lowering.program.functions[id] = Function { body, ..function };
    }

    fn kind_of(&self, value: &Expr) -> Kind {
        if is_ref(self.types(), value.ty) { Kind::General } else { Kind::Pointer }
    }

    fn type_of_kind(&mut self, ty: TypeId, kind: Kind) -> TypeId {
        let types = &mut self.lowering.program.types;
        match (types.pointee(ty), kind) {
            (Some(to), Kind::Pointer) => types.pointer(to),
            (Some(to), Kind::General) => types.intern(TypeKind::Ref(to)),
            (None, _) => ty,
        }
    }

    /// Makes a ref of either kind one of this kind.
    fn convert(&mut self, value: &mut Expr, kind: Kind) {
        let ty = self.type_of_kind(value.ty, kind);
        if ty == value.ty {
            return;
        }
        let place = match &mut value.kind {
            ExprKind::Constant(Constant::Zero) => return value.ty = ty,
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => place.take(),
            _ => super::build::deref(self.types(), value.take()),
        };
        *value = match kind {
            Kind::Pointer => super::build::address_of(&mut self.lowering.program.types, place),
            Kind::General => place.wrap(ExprKind::RefOf, ty),
        };
    }

    /// Makes general the operands whose declared type is a ref.
    fn generalise(&mut self, operands: &mut [Expr], declared: Vec<TypeId>) {
        for (operand, ty) in operands.iter_mut().zip(declared) {
            if is_ref(self.types(), ty) {
                self.convert(operand, Kind::General);
            }
        }
    }

    /// Gives a node, whose operands have theirs, the type of its kind.
    fn retype(&mut self, original: FunctionId, function: &mut Function, expr: &mut Expr) {
        let answers_ref = is_ref(self.types(), expr.ty);
        match &mut expr.kind {
            ExprKind::Constant(_) if answers_ref => expr.ty = self.type_of_kind(expr.ty, Kind::Pointer),
            ExprKind::Local(local) if answers_ref => expr.ty = function.locals[*local].ty,
            ExprKind::RefOf(place) if !is_in_object(self.types(), place) && !is_behind_ref(self.types(), place) => {
                self.convert(expr, Kind::Pointer);
            }
            ExprKind::If { then, otherwise, .. } if answers_ref => {
                let kinds = [self.kind_of(then), self.kind_of(otherwise)];
                let kind = if kinds.contains(&Kind::General) { Kind::General } else { Kind::Pointer };
                self.convert(then, kind);
                self.convert(otherwise, kind);
                expr.ty = self.type_of_kind(expr.ty, kind);
            }
            ExprKind::Let { local, value } if is_ref(self.types(), function.locals[*local].ty) => {
                let kind = if function.locals[*local].mutable {
                    Kind::General
                } else if self.originals[&original].1.contains(local) {
                    Kind::Pointer
                } else {
                    self.kind_of(value)
                };
                self.convert(value, kind);
                function.locals[*local].ty = self.type_of_kind(function.locals[*local].ty, kind);
            }
            ExprKind::Assign { place, value } if is_ref(self.types(), place.ty) => self.convert(value, Kind::General),
            ExprKind::New { fields, .. } => {
                self.generalise(fields, self.types().fields(expr.ty).iter().map(|field| field.ty).collect());
            }
            ExprKind::Apply { callee, arguments, .. } => {
                let signature = self.types().signature(callee.ty);
                self.generalise(arguments, signature.map(|each| each.parameters.clone()).unwrap_or_default());
            }
            ExprKind::Call { function, arguments } => {
                let key = self.callee(*function, arguments);
                *function = self.variant(&key).id;
                if answers_ref {
                    self.write(&key);
                    // If it is still being written, it is recursive, and must answer the general kind.
                    let kind = *self.variant(&key).result.get_or_insert(Kind::General);
                    expr.ty = self.type_of_kind(expr.ty, kind);
                }
            }
            ExprKind::Primitive { primitive: Primitive::Offset, arguments } if answers_ref => expr.ty = arguments[0].ty,
            ExprKind::Primitive { primitive: Primitive::StaysPut, arguments }
                if self.kind_of(&arguments[0]) == Kind::Pointer =>
            {
                *expr = Expr::boolean(true, expr.span);
            }
            _ => {}
        }
    }

    fn callee(&mut self, id: FunctionId, arguments: &mut [Expr]) -> Key {
        let callee = self.original(id);
        let takes_pointers =
            callee.linkage != Linkage::Internal || !self.hazards.lie_in(id) && !is_ref(self.types(), callee.result);
        // A stencil may take this call's place.
        let is_spliced = self.lowering.stencils.callers.values().any(|&(applier, _)| applier == id);
        let mut kinds = Vec::new();
        for index in self.ref_parameters(id) {
            if is_spliced {
                self.convert(&mut arguments[index], Kind::General);
            } else if takes_pointers {
                self.convert(&mut arguments[index], Kind::Pointer);
            }
            kinds.push(self.kind_of(&arguments[index]));
        }
        self.request(id, kinds, None)
    }
}
