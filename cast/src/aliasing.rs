//! Finds the types through which a pointer may reach memory of another type.
//!
//! Invariant: if `T` is not in the answer, every `T pointer` leads to a variable or field declared as a `T`, or to
//! fresh memory that was first seen as `T`s. C may then assume what it likes about those. The others get `may_alias`,
//! which is enough for any pair of accesses, whatever the other's type.

use crate::subobjects::Subobjects;
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{Constant, Expr, ExprKind, Function, Linkage, LocalId, Primitive, Program, TypeId, TypeKind};

const ALLOCATORS: &[&str] = &["malloc", "calloc", "aligned_alloc"];
/// These neither keep a pointer nor read a pointer through it.
const HARMLESS: &[&str] = &["free", "memset"];

struct Finder<'a> {
    program: &'a Program,
    subobjects: &'a Subobjects<'a>,
    /// Types whose values may be forged, and so the pointers in them too.
    forged: FxHashSet<TypeId>,
    punned: Vec<TypeId>,
    /// For each pointee, the types of the parts whose address is taken through it.
    parts: FxHashMap<TypeId, Vec<TypeId>>,
}

pub fn punned_types(
    program: &Program,
    subobjects: &Subobjects,
    used: impl Iterator<Item = TypeId>,
) -> FxHashSet<TypeId> {
    let (forged, parts) = Default::default();
    let mut finder = Finder { program, subobjects, forged, punned: Vec::new(), parts };
    used.filter(|&ty| is_union(program, ty)).for_each(|union| finder.forge(union));
    for global in program.globals.rows() {
        if matches!(global.linkage, Linkage::Import | Linkage::Export) {
            finder.forge(global.ty);
        }
        global.value.iter().for_each(|value| finder.constant(value, global.ty));
    }
    for function in program.functions.rows() {
        if function.linkage == Linkage::Export {
            function.parameters.iter().for_each(|&parameter| finder.forge(function.locals[parameter].ty));
        }
        if let Some(body) = &function.body {
            finder.visit(body, &fresh_locals(program, function, body));
        }
    }
    let mut punned = FxHashSet::default();
    while let Some(ty) = finder.punned.pop() {
        if punned.insert(ty) {
            finder.forge(ty);
            finder.punned.extend(finder.parts.get(&ty).into_iter().flatten());
        }
    }
    punned
}

fn is_union(program: &Program, ty: TypeId) -> bool {
    matches!(&program.types[ty].kind, TypeKind::Struct(definition) if definition.union)
}

fn calls_import(program: &Program, expr: &Expr, names: &[&str]) -> bool {
    let ExprKind::Call { function, .. } = expr.kind else { return false };
    let function = &program.functions[function];
    function.linkage == Linkage::Import && names.contains(&&*function.name)
}

fn bit_cast(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Primitive { primitive: Primitive::BitCast, arguments } => arguments.first(),
        _ => None,
    }
}

/// The locals that hold memory straight from an allocator, and hand it on only once.
fn fresh_locals(program: &Program, function: &Function, body: &Expr) -> FxHashSet<LocalId> {
    let mut balance: FxHashMap<LocalId, i64> = FxHashMap::default();
    let mut fresh = FxHashSet::default();
    body.walk(&mut |expr| match &expr.kind {
        ExprKind::Let { local, value }
            if !function.locals[*local].mutable && calls_import(program, value, ALLOCATORS) =>
        {
            fresh.insert(*local);
        }
        ExprKind::Local(local) => *balance.entry(*local).or_default() += 1,
        kind => {
            let compares =
                matches!(kind, ExprKind::Primitive { primitive: Primitive::Equal | Primitive::NotEqual, .. });
            if compares || calls_import(program, expr, &["free"]) {
                expr.each_child(|operand| {
                    if let ExprKind::Local(local) = operand.kind {
                        *balance.entry(local).or_default() -= 1;
                    }
                });
            }
        }
    });
    fresh.retain(|local| balance.get(local).is_none_or(|&uses| uses <= 1));
    fresh
}

impl Finder<'_> {
    /// Notes that the pointers in a value of this type may lead anywhere.
    fn forge(&mut self, ty: TypeId) {
        if !self.forged.insert(ty) {
            return;
        }
        match &self.program.types[ty].kind {
            TypeKind::Pointer { to, .. } => self.punned.push(*to),
            TypeKind::Array { element, .. } => self.forge(*element),
            TypeKind::Struct(definition) => definition.fields.iter().for_each(|field| self.forge(field.ty)),
            _ => {}
        }
    }

    fn visit(&mut self, expr: &Expr, fresh: &FxHashSet<LocalId>) {
        let program = self.program;
        match &expr.kind {
            ExprKind::Constant(value) => self.constant(value, expr.ty),
            ExprKind::AddressOf(place) => self.address(place),
            ExprKind::Call { arguments, .. } if calls_import(program, expr, HARMLESS) => {
                return arguments.iter().for_each(|argument| self.visit(bit_cast(argument).unwrap_or(argument), fresh));
            }
            ExprKind::Call { function, arguments } if program.functions[*function].linkage == Linkage::Import => {
                if !calls_import(program, expr, ALLOCATORS) {
                    self.forge(expr.ty);
                }
                arguments.iter().for_each(|argument| self.expose(argument.ty));
            }
            ExprKind::CallUndeclared { .. } | ExprKind::Verbatim { .. } => self.forge(expr.ty),
            _ => {}
        }
        if let Some(operand) = bit_cast(expr) {
            let is_fresh = calls_import(program, operand, ALLOCATORS)
                || matches!(operand.kind, ExprKind::Local(local) if fresh.contains(&local))
                || operand.as_constant() == Some(&Constant::Zero);
            if !is_fresh
                && program.types.pointee(operand.ty).is_none_or(|to| Some(to) != program.types.pointee(expr.ty))
            {
                self.forge(expr.ty);
                self.expose(operand.ty);
            }
        }
        expr.each_child(|child| self.visit(child, fresh));
    }

    /// Notes that anything may be written through a pointer of this type.
    fn expose(&mut self, pointer: TypeId) {
        self.program.types.pointee(pointer).into_iter().for_each(|to| self.forge(to));
    }

    fn address(&mut self, place: &Expr) {
        let mut whole = place;
        while let ExprKind::Field { base, .. } | ExprKind::Element { base, .. } = &whole.kind {
            whole = base;
            self.punned.extend(is_union(self.program, whole.ty).then_some(place.ty));
        }
        if matches!(whole.kind, ExprKind::Deref(_)) {
            self.parts.entry(whole.ty).or_default().push(place.ty);
        }
    }

    fn constant(&mut self, value: &Constant, ty: TypeId) {
        let types = &self.program.types;
        match (value, types.pointee(ty)) {
            (Constant::Aggregate(parts), _) => {
                for (index, part) in parts.iter().enumerate() {
                    self.constant(part, types.element(ty).unwrap_or_else(|| types.fields(ty)[index].ty));
                }
            }
            (Constant::Member(index, part), _) => self.constant(part, types.fields(ty)[*index as usize].ty),
            (Constant::Address(global, offset), Some(to)) => {
                let whole = self.program.globals[*global].ty;
                let path = self.subobjects.path(whole, *offset);
                // An object of the image starts with the runtime's header, and is reached as the heap's are.
                let is_object = |ty| matches!(&types[ty].kind, TypeKind::Struct(definition) if definition.runtime);
                if path.iter().all(|step| step.ty != to && !is_object(step.ty)) && (whole != to || *offset != 0) {
                    self.punned.push(to);
                }
            }
            // A struct's address may be one of the heap's immediates.
            (Constant::Integer(_), Some(to)) if !types.is_aggregate(to) => self.punned.push(to),
            _ => {}
        }
    }
}
