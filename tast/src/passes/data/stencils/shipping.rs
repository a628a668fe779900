//! Takes the lowered stencils out of a program, and gives them back to it as data, with the addresses that they need.
//!
//! Invariant: compiled code has no data of its own that a pointer could outlive. Even its text is the program's.

use crate::heap::CType;
use crate::passes::data::{Lowering, build};
use crate::staging::{Lifted, Stencils, is_environment};
use crate::{
    Constant, Expr, ExprKind, Field, Function, FunctionId, GlobalId, Id, Inlining, Linkage, Name, Program, Qualifiers,
    Signature, Span, Table, Type, TypeId, TypeKind, Types,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// In nodes, with all that it inlines: the largest function to copy, and the largest that asks to be inlined.
const SMALL: usize = 64;
const SMALL_IF_ASKED: usize = 400;

struct Shipper<'a> {
    program: &'a mut Program,
    /// The rows of the table of addresses.
    addresses: Vec<Constant>,
    rows: FxHashMap<Constant, usize>,
    helpers: Table<FunctionId, Function>,
    /// For a function of the program, its copy and the size of that. `None` if it is called by its address.
    copies: FxHashMap<FunctionId, Option<(FunctionId, usize)>>,
}

pub fn finish(lowering: &mut Lowering) {
    let Some(table) = lowering.stencils.table else { return };
    let stencils = std::mem::take(&mut lowering.stencils);
    let code_offset = stencils.drawn.first().map_or(0, |first| {
        let (class, index) = lowering.locate_field(first.ty, stencils.code_field);
        let record = lowering.object_struct(class);
        lowering.program.layouts().record(record).offsets[index as usize]
    });
    let (addresses, rows, helpers, copies) = Default::default();
    let mut shipper = Shipper { program: lowering.program, addresses, rows, helpers, copies };
    let (mut appliers, mut keepers, mut lifted) = (Vec::new(), Vec::new(), Vec::new());
    for (&ty, &(applier, keeper)) in &stencils.callers {
        appliers.extend(shipper.helper(applier).map(|(copy, _)| copy));
        for drawn in stencils.drawn.iter().filter(|drawn| drawn.ty == ty) {
            if shipper.can_ship(drawn.stencil) {
                let code = shipper.row(Constant::Function(drawn.code));
                lifted.push(Lifted { code, stencil: shipper.ship(drawn.stencil).0, keeper: keepers.len() });
            }
        }
        keepers.push(shipper.ship(keeper).0);
    }
    let Shipper { program, addresses, helpers, .. } = shipper;
    for id in stencils.functions() {
        let body = Some(build::statements(Vec::new()));
        program.functions[id] = Function { body, ..Function::new("shipped", TypeId::VOID, Span::NONE) };
    }
    let functions = helpers.rows().iter().chain(&keepers).chain(lifted.iter().map(|each| &each.stencil));
    let (target, types) = (program.target.clone(), used_types(&program.types, functions));
    let encoded = Stencils { target, types, helpers, appliers, keepers, lifted, code_offset }.encode();
    define_table(lowering, table, encoded, code_offset, addresses);
}

/// The runtime's `Staged`, and after it the addresses.
fn define_table(
    lowering: &mut Lowering,
    table: GlobalId,
    encoded: Vec<u8>,
    code_offset: u64,
    addresses: Vec<Constant>,
) {
    let (word, address) = (lowering.word(), lowering.c_type(CType::Address));
    let counts = [("code_offset", code_offset), ("address_count", addresses.len() as _), ("size", encoded.len() as _)];
    let mut members = Vec::from(counts.map(|(name, count)| (Field::new(name, word), Constant::Integer(count as i64))));
    let bytes = lowering.program.types.intern(TypeKind::Array { element: TypeId::UINT8, length: encoded.len() as u64 });
    let stencils = lowering.add_global("stencils", bytes, true, Constant::Bytes(encoded.into()));
    members.push((Field::new("stencils", address), Constant::Address(stencils, 0)));
    // C's own prototype of a function may differ in its spelling, as with `size_t`.
    let any_signature = Signature { parameters: Vec::new(), result: TypeId::VOID, variadic: false };
    let any_function = lowering.program.types.intern(TypeKind::FunctionPointer(any_signature));
    for (row, value) in addresses.into_iter().enumerate() {
        let ty = if matches!(value, Constant::Function(_)) { any_function } else { address };
        members.push((Field::new(format!("address_{row}"), ty), value));
    }
    let (fields, values): (_, Vec<Constant>) = members.into_iter().unzip();
    lowering.program.globals[table].ty = lowering.declare_struct("Staged".into(), fields);
    lowering.program.globals[table].value = Some(Constant::Aggregate(values.into()));
}

/// Positions are text by now. The back ends only tell what was written from what was generated.
fn anonymous(span: Span) -> Span {
    Span { end: (span != Span::NONE).into(), ..Span::NONE }
}

impl Shipper<'_> {
    fn row(&mut self, value: Constant) -> usize {
        *self.rows.entry(value).or_insert_with_key(|value| {
            self.addresses.push(value.clone());
            self.addresses.len() - 1
        })
    }

    fn hole(&mut self, value: Constant) -> Constant {
        Constant::Named(self.row(value).to_string().into())
    }

    /// False for what needs the program's own C, or an address that differs from thread to thread.
    fn can_ship(&self, id: FunctionId) -> bool {
        let Program { functions, globals, types, .. } = &*self.program;
        let is_foreign = |value: &Constant| match value {
            Constant::Named(_) => !is_environment(value),
            Constant::Address(global, _) => globals[*global].thread_local,
            _ => false,
        };
        let mut stays = |expr: &Expr| match &expr.kind {
            _ if matches!(types[expr.ty].kind, TypeKind::Opaque(_)) => true,
            ExprKind::Verbatim { .. } | ExprKind::CallUndeclared { .. } | ExprKind::Preprocessed { .. } => true,
            ExprKind::Global(global) => globals[*global].thread_local,
            ExprKind::Constant(value) => {
                let mut found = false;
                value.walk(&mut |part| found |= is_foreign(part));
                found
            }
            _ => false,
        };
        functions[id].body.as_ref().is_some_and(|body| !body.any(&mut stays))
    }

    fn helper(&mut self, id: FunctionId) -> Option<(FunctionId, usize)> {
        if let Some(&known) = self.copies.get(&id) {
            return known;
        }
        // A call that leads back here goes by address.
        self.copies.insert(id, None);
        let function = &self.program.functions[id];
        let limit = match function.inlining {
            Inlining::Always => SMALL_IF_ASKED,
            Inlining::IfWorthIt if function.result != TypeId::NEVER && !function.only_unwinds => SMALL,
            _ => return None,
        };
        let is_small = function.body.as_ref().is_some_and(|body| crate::passes::edit::is_within(body, limit));
        if function.linkage != Linkage::Internal || !is_small || !self.can_ship(id) {
            return None;
        }
        let (copy, size) = self.ship(id);
        let copy = (size <= limit).then(|| (self.helpers.push(Function { inlining: Inlining::Always, ..copy }), size));
        self.copies.insert(id, copy);
        copy
    }

    /// A copy with holes, and its size with its helpers.
    fn ship(&mut self, id: FunctionId) -> (Function, usize) {
        let mut function = self.program.functions[id].clone();
        let mut size = 0;
        if let Some(body) = &mut function.body {
            body.rewrite(&mut |expr| size += self.rewrite(expr));
        }
        (Function { owner: None, comment: None, span: anonymous(function.span), ..function }, size)
    }

    fn rewrite(&mut self, expr: &mut Expr) -> usize {
        expr.span = anonymous(expr.span);
        match &mut expr.kind {
            ExprKind::Constant(value) => self.make_holes(value),
            &mut ExprKind::Global(global) => {
                let volatile = self.program.globals[global].qualifiers.volatile;
                let qualifiers = Qualifiers { volatile, ..Qualifiers::default() };
                let ty = self.program.types.intern(TypeKind::Pointer { to: expr.ty, qualifiers });
                let address = Expr::constant(self.hole(Constant::Address(global, 0)), ty, expr.span);
                expr.kind = ExprKind::Deref(Box::new(address));
            }
            ExprKind::Call { function, arguments } => {
                if let Some((copy, size)) = self.helper(*function) {
                    *function = copy;
                    return size;
                }
                let ty =
                    self.program.types.intern(TypeKind::FunctionPointer(self.program.functions[*function].signature()));
                let callee = Box::new(Expr::constant(self.hole(Constant::Function(*function)), ty, expr.span));
                expr.kind = ExprKind::Apply { callee, arguments: std::mem::take(arguments), checked: false };
            }
            _ => {}
        }
        1
    }

    fn make_holes(&mut self, value: &mut Constant) {
        match value {
            Constant::Function(_) | Constant::Address(..) | Constant::CString(_) => *value = self.hole(value.clone()),
            Constant::Aggregate(parts) => Arc::make_mut(parts).iter_mut().for_each(|part| self.make_holes(part)),
            Constant::Member(_, part) => self.make_holes(Arc::make_mut(part)),
            _ => {}
        }
    }
}

/// Every type keeps its id, and those that the functions do not need are blank.
fn used_types<'a>(types: &Types, functions: impl Iterator<Item = &'a Function>) -> Table<TypeId, Type> {
    let mut pending: Vec<TypeId> = types.table.ids().take_while(|&ty| ty <= TypeId::C_STRING).collect();
    for function in functions {
        pending.extend(function.locals.rows().iter().map(|local| local.ty).chain([function.result]));
        function.body.iter().for_each(|body| body.walk(&mut |expr| pending.push(expr.ty)));
    }
    let mut used = vec![false; types.table.len()];
    while let Some(ty) = pending.pop() {
        if !std::mem::replace(&mut used[ty.index()], true) {
            pending.extend(types.fields(ty).iter().map(|field| field.ty));
            pending.extend(types.pointee(ty).into_iter().chain(types.element(ty)));
            pending.extend(types.signature(ty).into_iter().flat_map(|it| it.parameters.iter().chain([&it.result])));
            if let TypeKind::Enum { base, .. } = types[ty].kind {
                pending.push(base);
            }
        }
    }
    let blank = Type { name: Name::from(""), kind: TypeKind::Void, supertype: None };
    types.table.iter().map(|(id, ty)| if used[id.index()] { ty } else { &blank }.clone()).collect()
}
