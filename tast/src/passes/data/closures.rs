//! Turns closures into objects.
//!
//! A function type becomes a class whose one field is the code, and each closure with captures a subclass that adds
//! them. The code takes the closure before its own parameters. A variable that a closure shares moves into a cell.
//! A closure that captures nothing is a constant of the image.

use super::build::{self, Draft};
use super::{Lowering, stencils, walk_program};
use crate::{
    Class, Constant, Expr, ExprKind, Field, FunctionId, Id, Inlining, Linkage, Local, LocalId, Name, Object,
    ObjectBody, ObjectId, Primitive, Program, Qualifiers, Signature, Span, TypeId, TypeKind, place_root,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn convert(lowering: &mut Lowering) {
    let program = &*lowering.program;
    let shared = captured_locals(program);
    let mut closures = Closures {
        called: called_plainly(program),
        addressed: addressed_shared_types(program, &shared),
        qualifiers: shared_qualifiers(program, &shared),
        captures: program.functions.rows().iter().map(captures_of).collect(),
        ..Closures::default()
    };
    closures.make_function_types_classes(lowering);
    for id in lowering.program.objects.ids() {
        closures.convert_object(lowering, id);
    }
    lowering.each_body(|lowering, id, body| closures.convert_body(lowering, id, body));
    closures.draw_stencils(lowering);
    for id in lowering.program.functions.ids() {
        closures.receive_closure(lowering, id);
    }
    for (ty, apply) in closures.appliers {
        for &code in closures.codes.get(&ty).into_iter().flatten() {
            lowering.collecting.raise(apply, lowering.collecting.function(code));
        }
    }
}

#[derive(Default)]
struct Closures {
    /// The functions that must keep their signature.
    called: FxHashSet<FunctionId>,
    /// The types of the shared variables whose address may be taken.
    addressed: FxHashSet<TypeId>,
    /// The strictest that a shared variable of each type has.
    qualifiers: FxHashMap<TypeId, Qualifiers>,
    /// Each function's captures, as they were.
    captures: Vec<Vec<Local>>,
    /// The index of the code among a closure's fields.
    code_field: u32,
    cells: FxHashMap<TypeId, TypeId>,
    /// The class and the code of each function's closures of each type.
    made: FxHashMap<(FunctionId, TypeId), (TypeId, FunctionId)>,
    /// The functions that become their closures' code, with the class that holds their captures.
    receivers: FxHashMap<FunctionId, TypeId>,
    constants: FxHashMap<(FunctionId, TypeId), ObjectId>,
    codes: FxHashMap<TypeId, Vec<FunctionId>>,
    appliers: FxHashMap<TypeId, FunctionId>,
}

fn captures_of(function: &crate::Function) -> Vec<Local> {
    function.captures.iter().map(|&capture| function.locals[capture].clone()).collect()
}

fn called_plainly(program: &Program) -> FxHashSet<FunctionId> {
    let mut called = super::refs::address_taken(program);
    walk_program(program, |_, expr| {
        if let ExprKind::Call { function, .. } = expr.kind {
            called.insert(function);
        }
    });
    called.extend(program.messages.rows().iter().flat_map(|message| &message.cases).map(|&(_, function)| function));
    called.extend(program.functions.iter().filter(|(_, each)| each.linkage != Linkage::Internal).map(|(id, _)| id));
    called.extend(program.entry);
    called
}

type Locals = FxHashSet<(FunctionId, LocalId)>;

/// Both sides of each capture.
fn captured_locals(program: &Program) -> Locals {
    let mut captured = Locals::default();
    for (id, function) in program.functions.iter() {
        captured.extend(function.captures.iter().map(|&capture| (id, capture)));
    }
    walk_program(program, |id, expr| {
        if let ExprKind::Closure { captures, .. } = &expr.kind {
            captured.extend(captures.iter().map(|&local| (id, local)));
        }
    });
    captured
}

fn shared_qualifiers(program: &Program, shared: &Locals) -> FxHashMap<TypeId, Qualifiers> {
    let mut strictest: FxHashMap<TypeId, Qualifiers> = FxHashMap::default();
    let locals = shared.iter().map(|&(id, local)| &program.functions[id].locals[local]);
    for Local { ty, qualifiers, .. } in locals.filter(|it| it.mutable && !program.types.holds_managed(it.ty)) {
        let known = strictest.entry(*ty).or_default();
        known.volatile |= qualifiers.volatile;
        known.alignment = known.alignment.max(qualifiers.alignment);
    }
    strictest
}

/// It goes by type, since a cell's class must be the same in every function that shares it.
fn addressed_shared_types(program: &Program, shared: &Locals) -> FxHashSet<TypeId> {
    let (mut pointed, mut referred, mut refs_become_pointers) = (Vec::new(), Vec::new(), false);
    walk_program(program, |id, expr| match &expr.kind {
        ExprKind::Primitive { primitive: Primitive::StaysPut, .. } => refs_become_pointers = true,
        ExprKind::AddressOf(place) | ExprKind::RefOf(place) => {
            let is_pointer = matches!(expr.kind, ExprKind::AddressOf(_));
            match &place_root(&program.types, place).kind {
                ExprKind::Local(local) => if is_pointer { &mut pointed } else { &mut referred }.push((id, *local)),
                ExprKind::Deref(from) => {
                    refs_become_pointers |= is_pointer && matches!(program.types[from.ty].kind, TypeKind::Ref(_));
                }
                _ => {}
            }
        }
        _ => {}
    });
    if refs_become_pointers {
        pointed.append(&mut referred);
    }
    let locals = pointed.iter().filter(|each| shared.contains(each));
    let types = locals.map(|&(id, local)| program.functions[id].locals[local].ty);
    types.filter(|&ty| !program.types.is_managed(ty)).collect()
}

/// `(Int32) => Void` as `Closure_Int32_to_Void`.
fn closure_name(function_type: &str) -> Name {
    let spelt = function_type.replace("=>", "to");
    let words = spelt.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    std::iter::once("Closure").chain(words).collect::<Vec<_>>().join("_").into()
}

impl Closures {
    fn make_function_types_classes(&mut self, lowering: &mut Lowering) {
        let types = &mut lowering.program.types;
        let inherited = types.fields(TypeId::FUNCTION).to_vec();
        self.code_field = inherited.len() as u32;
        for ty in types.table.ids() {
            let TypeKind::Function(signature) = &types[ty].kind else { continue };
            let parameters = std::iter::once(TypeId::ANY).chain(signature.parameters.iter().copied()).collect();
            let code = Signature { parameters, result: signature.result, variadic: false };
            let code = Field::new("code", types.intern(TypeKind::FunctionPointer(code)));
            let fields = inherited.iter().cloned().chain([code]).collect();
            types[ty].kind = TypeKind::Class(Class { fields, ..Class::default() });
            types[ty].name = closure_name(&types[ty].name);
        }
    }

    fn cell(&mut self, lowering: &mut Lowering, ty: TypeId) -> TypeId {
        *self.cells.entry(ty).or_insert_with(|| {
            let types = &mut lowering.program.types;
            let qualifiers = self.qualifiers.get(&ty).copied().unwrap_or_default();
            let class = Class { fields: vec![Field { qualifiers, ..Field::new("value", ty) }], ..Class::default() };
            let cell = types.declare(format!("{}Cell", types[ty].name), TypeKind::Class(class), TypeId::UNTYPED);
            if self.addressed.contains(&ty) {
                lowering.fixed_cells.insert(cell);
            }
            cell
        })
    }

    /// The class of the function's closures of this type, and their code.
    fn class_and_code(&mut self, lowering: &mut Lowering, function: FunctionId, ty: TypeId) -> (TypeId, FunctionId) {
        if let Some(&known) = self.made.get(&(function, ty)) {
            return known;
        }
        let mut fields = lowering.program.types.fields(ty).to_vec();
        let captures = self.captures[function.index()].clone();
        for Local { name, ty, mutable, .. } in captures.iter().cloned() {
            fields.push(Field::new(name, if mutable { self.cell(lowering, ty) } else { ty }));
        }
        let class = if captures.is_empty() {
            ty
        } else {
            let name = format!("{}_environment", lowering.program.functions[function].name);
            lowering.program.types.declare(name, TypeKind::Class(Class { fields, ..Class::default() }), ty)
        };
        let code = if captures.is_empty() && self.called.contains(&function) {
            adapter(lowering, function)
        } else {
            self.receivers.insert(function, class);
            function
        };
        self.codes.entry(ty).or_default().push(code);
        self.made.insert((function, ty), (class, code));
        (class, code)
    }

    /// A closure's fields up to its code.
    fn first_fields(&self, lowering: &Lowering, class: TypeId, code: FunctionId) -> Vec<Constant> {
        let types = &lowering.program.types;
        let inherited = &types.fields(class)[..self.code_field as usize];
        inherited.iter().map(|field| build::zero_constant(types, field.ty)).chain([Constant::Function(code)]).collect()
    }

    fn convert_object(&mut self, lowering: &mut Lowering, id: ObjectId) {
        let (class, fields) = match &lowering.program.objects[id].body {
            ObjectBody::Instance { .. } => return,
            ObjectBody::Cell { ty, value } => {
                let (ty, value) = (*ty, value.clone());
                (self.cell(lowering, ty), vec![value])
            }
            ObjectBody::Closure { ty, function, captures } => {
                let (ty, function, captures) = (*ty, *function, captures.clone());
                let (class, code) = self.class_and_code(lowering, function, ty);
                (class, [self.first_fields(lowering, class, code), captures].concat())
            }
        };
        lowering.program.objects[id].body = ObjectBody::Instance { class, fields, elements: Constant::Zero };
    }

    /// Gives the shared locals of a function their cells' types, and answers them.
    fn share_locals(&mut self, lowering: &mut Lowering, id: FunctionId, body: &Expr) -> FxHashSet<LocalId> {
        let function = &lowering.program.functions[id];
        let mut shared: Vec<LocalId> = function.captures.clone();
        shared.retain(|&capture| function.locals[capture].mutable);
        body.walk(&mut |expr| {
            if let ExprKind::Closure { function, captures } = &expr.kind {
                let pairs = captures.iter().zip(&self.captures[function.index()]);
                shared.extend(pairs.filter(|(_, inner)| inner.mutable).map(|(&outer, _)| outer));
            }
        });
        let mut cells = FxHashSet::default();
        for local in shared.into_iter().filter(|&local| cells.insert(local)) {
            let Local { name, ty, watch, .. } = lowering.program.functions[id].locals[local].clone();
            let cell = self.cell(lowering, ty);
            lowering.program.functions[id].locals[local] = Local { watch, ..Local::new(name, cell) };
        }
        cells
    }

    fn convert_body(&mut self, lowering: &mut Lowering, id: FunctionId, body: &mut Expr) {
        if id.index() >= self.captures.len() {
            return;
        }
        let cells = self.share_locals(lowering, id, body);
        let read = |program: &Program, local: LocalId, shared: bool, span: Span| {
            let variable = Expr::local(local, program.functions[id].locals[local].ty, span);
            if cells.contains(&local) && !shared { build::field(&program.types, variable, 0) } else { variable }
        };
        body.rewrite(&mut |expr| match &mut expr.kind {
            ExprKind::Local(local) if cells.contains(local) => *expr = read(lowering.program, *local, false, expr.span),
            ExprKind::Closure { function, captures } => {
                let pairs = captures.iter().zip(&self.captures[function.index()]);
                let captures = pairs.map(|(&local, inner)| read(lowering.program, local, inner.mutable, expr.span));
                let captures = captures.collect();
                *expr = self.closure(lowering, *function, captures, expr.ty, expr.span);
            }
            ExprKind::Apply { callee, arguments, .. } if lowering.program.types.is_managed(callee.ty) => {
                let function = self.applier(lowering, callee.ty);
                let arguments = std::iter::once(callee.take()).chain(arguments.drain(..)).collect();
                expr.kind = ExprKind::Call { function, arguments };
            }
            _ => {}
        });
        if !cells.is_empty() {
            make_cells(lowering, id, body, &cells);
        }
    }

    fn closure(
        &mut self,
        lowering: &mut Lowering,
        of: FunctionId,
        captures: Vec<Expr>,
        ty: TypeId,
        span: Span,
    ) -> Expr {
        let (class, code) = self.class_and_code(lowering, of, ty);
        let fields = self.first_fields(lowering, class, code);
        if captures.is_empty() {
            let object = *self.constants.entry((of, ty)).or_insert_with(|| {
                let body = ObjectBody::Instance { class, fields, elements: Constant::Zero };
                lowering.program.objects.push(Object { identity_hash: 0, body })
            });
            return Expr::constant(Constant::Object(object), ty, span);
        }
        let typed = fields.into_iter().zip(lowering.program.types.fields(class));
        let fields = typed.map(|(value, field)| Expr::constant(value, field.ty, span)).chain(captures).collect();
        Expr::new(ExprKind::New { fields, length: None }, class, span)
    }

    /// The function that calls a closure of this type.
    fn applier(&mut self, lowering: &mut Lowering, ty: TypeId) -> FunctionId {
        *self.appliers.entry(ty).or_insert_with(|| {
            let types = &lowering.program.types;
            let code = types.fields(ty)[self.code_field as usize].ty;
            let signature = types.signature(code).expect("code is a function pointer");
            let mut draft = Draft::new(types[ty].name.replacen("Closure", "apply", 1), signature.result);
            let closure = draft.parameter("closure", ty);
            let rest = signature.parameters[1..].iter().map(|&ty| draft.parameter("argument", ty));
            let arguments = std::iter::once(closure.clone()).chain(rest).collect();
            let callee = Box::new(build::field(types, closure, self.code_field));
            let call = Expr::new(ExprKind::Apply { callee, arguments, checked: false }, signature.result, Span::NONE);
            lowering.program.functions.push(draft.answer(call))
        })
    }

    fn draw_stencils(&mut self, lowering: &mut Lowering) {
        let mut lifted: Vec<_> = self.made.iter().map(|(&key, &made)| (key, made)).collect();
        lifted.retain(|&((function, _), _)| lowering.program.functions[function].lifted);
        if lifted.is_empty() || !stencils::are_wanted(lowering.program) {
            return;
        }
        lifted.sort_unstable();
        for ((function, ty), (class, code)) in lifted {
            let applier = self.applier(lowering, ty);
            lowering.draw_stencil(stencils::Original { function, ty, class, code, applier }, self.code_field);
        }
    }

    /// Makes a function take its closure, and fetch its captures from it.
    fn receive_closure(&mut self, lowering: &mut Lowering, id: FunctionId) {
        let Program { functions, types, .. } = &mut *lowering.program;
        let function = &mut functions[id];
        // Its callers have packed the rest into an `Array`, and C's `...` would pass floats in another way.
        function.variadic &= function.body.is_none();
        let captures = std::mem::take(&mut function.captures);
        let Some(&class) = self.receivers.get(&id) else {
            // No closure is made of it, so it never runs.
            function.parameters.extend(captures);
            return;
        };
        let span = function.span;
        let closure = function.locals.push(Local::new("closure", TypeId::ANY));
        function.parameters.insert(0, closure);
        if let (Some(body), false) = (&mut function.body, captures.is_empty()) {
            let environment = function.locals.push(Local::new("environment", class));
            let mut prologue =
                vec![Expr::declare(environment, build::cast(Expr::local(closure, TypeId::ANY, span), class))];
            for (index, capture) in (self.code_field + 1..).zip(captures) {
                prologue
                    .push(Expr::declare(capture, build::field(types, Expr::local(environment, class, span), index)));
            }
            build::prepend(body, prologue);
        }
    }
}

/// Code for the closures of a function that is also called as it is.
fn adapter(lowering: &mut Lowering, id: FunctionId) -> FunctionId {
    let function = &lowering.program.functions[id];
    let mut draft = Draft::new(format!("{}_closure", function.name), function.result).inlining(Inlining::IfWorthIt);
    draft.parameter("closure", TypeId::ANY);
    let parameters = function.parameters.iter().map(|&parameter| &function.locals[parameter]);
    let arguments = parameters.map(|local| draft.parameter(local.name.clone(), local.ty)).collect();
    let adapter = draft.answer(Expr::call(id, arguments, function.result, Span::NONE));
    lowering.add_function(adapter)
}

/// Makes each shared local's cell where the local is declared.
fn make_cells(lowering: &mut Lowering, id: FunctionId, body: &mut Expr, cells: &FxHashSet<LocalId>) {
    let Program { functions, types, .. } = &mut *lowering.program;
    let function = &mut functions[id];
    let new_cell =
        |cell: TypeId, fields: Vec<Expr>, span| Expr::new(ExprKind::New { fields, length: None }, cell, span);
    build::expand_statements(body, &mut |statement, list| match statement.kind {
        ExprKind::Let { local, value } if cells.contains(&local) => {
            let (cell, span) = (function.locals[local].ty, statement.span);
            let calls = |expr: &Expr| {
                let allocates =
                    matches!(expr.kind, ExprKind::New { .. } | ExprKind::Box(_) | ExprKind::Primitive { .. });
                allocates && types.is_managed(expr.ty)
                    || matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Send { .. } | ExprKind::Apply { .. })
            };
            if !calls(&value) {
                return list.push(Expr::declare(local, new_cell(cell, vec![*value], span)));
            }
            // The value may collect, and may be a closure that shares this very variable.
            let place = build::field(types, Expr::local(local, cell, span), 0);
            let first = function.locals.push(Local::new("", place.ty));
            list.push(Expr::declare(local, new_cell(cell, Vec::new(), span)));
            list.push(Expr::declare(first, *value));
            list.push(build::assign(place.clone(), Expr::local(first, place.ty, span)));
        }
        _ => list.push(statement),
    });

    let mut prologue = Vec::new();
    for parameter in function.parameters.iter_mut().filter(|parameter| cells.contains(parameter)) {
        let Local { name, ty: cell, .. } = function.locals[*parameter].clone();
        let ty = types.fields(cell)[0].ty;
        let first = function.locals.push(Local::new(name, ty));
        let value = new_cell(cell, vec![Expr::local(first, ty, function.span)], function.span);
        prologue.push(Expr::declare(std::mem::replace(parameter, first), value));
    }
    build::prepend(body, prologue);
}
