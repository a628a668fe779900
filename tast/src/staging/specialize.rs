//! Fills stencils with what a running program's closures hold.
//!
//! Invariant: only what cannot change is folded: a closure's captures, and a settled field that is not nil. The objects
//! among them are old, so they never move, and the compiled closure keeps them alive.

use super::wire::Snapshot;
use super::{Stencils, is_environment};
use crate::fold::{self, fold};
use crate::passes::edit::has_label;
use crate::{
    Constant, Expr, ExprKind, Function, FunctionId, Global, Id, Inlining, Linkage, Local, LocalId, Program, Qualifiers,
    Span, Stage, Table, TypeId, TypeKind, Types,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// In nodes, the most that is inlined as one piece. Some of the back end's work grows faster than a function does.
const LARGEST_SPLICE: usize = 20_000;
/// By how many nodes the copies of a `Code` that is applied in several places may grow the whole.
const COPIES: usize = 2_000;

pub struct Specializer {
    /// Its functions are the helpers, and then those of the last request.
    program: Program,
    helper_count: usize,
    appliers: Vec<FunctionId>,
    keepers: Vec<Function>,
    /// By the address of a closure's ordinary code, its stencil and its keeper.
    lifted: FxHashMap<u64, (Function, usize)>,
    code_offset: u64,
}

impl Specializer {
    pub fn new(encoded: &[u8], addresses: &[u64]) -> Result<Specializer, String> {
        let Stencils { target, types, mut helpers, appliers, mut keepers, mut lifted, code_offset } =
            Stencils::decode(encoded)?;
        let stencils = lifted.iter_mut().map(|each| &mut each.stencil);
        for body in helpers.rows_mut().iter_mut().chain(&mut keepers).chain(stencils).flat_map(|it| &mut it.body) {
            body.rewrite(&mut |expr| {
                if let ExprKind::Constant(value) = &mut expr.kind {
                    fill_addresses(value, addresses);
                }
            });
        }
        let helper_count = helpers.len();
        let mut program = Program { stage: Stage::Lowered, functions: helpers, ..Program::new(target) };
        program.types.table = types;
        let lifted = lifted.into_iter().filter_map(|it| Some((*addresses.get(it.code)?, (it.stencil, it.keeper))));
        Ok(Specializer { program, helper_count, appliers, keepers, lifted: lifted.collect(), code_offset })
    }

    /// A program whose one export can be the code of the first object, unless that closure has no stencil. What is to
    /// be spliced is marked `Inlining::Always`, and no such function leads back to itself through others like it.
    pub fn specialize(&mut self, objects: &[Snapshot]) -> Option<&Program> {
        self.program.functions.truncate(self.helper_count);
        let root = *objects.first()?;
        let objects = objects.iter().map(|object| (object.address, object.bytes)).collect();
        let mut job = Job { specializer: self, objects, root, instances: Vec::new(), by_closure: FxHashMap::default() };
        let (stencil, keeper) = job.stencil_of(root.address)?;
        let keeper = Function { name: stencil.name.clone(), linkage: Linkage::Export, ..self.keepers[*keeper].clone() };
        let mut functions = vec![job.fill(keeper, root.address, &mut Vec::new())];
        let mut callees = vec![vec![1]];
        while let Some(&(closure, stencil)) = job.instances.get(functions.len() - 1) {
            callees.push(Vec::new());
            functions.push(job.fill(stencil.clone(), closure, &mut callees[functions.len()]));
        }
        choose_inlining(&mut functions, &callees);
        functions.into_iter().for_each(|function| _ = self.program.functions.push(function));
        Some(&self.program)
    }
}

fn fill_addresses(value: &mut Constant, addresses: &[u64]) {
    match value {
        Constant::Named(row) => {
            if let Some(&address) = row.parse().ok().and_then(|row: usize| addresses.get(row)) {
                *value = pointer(address);
            }
        }
        Constant::Aggregate(parts) => Arc::make_mut(parts).iter_mut().for_each(|part| fill_addresses(part, addresses)),
        Constant::Member(_, part) => fill_addresses(Arc::make_mut(part), addresses),
        _ => {}
    }
}

fn pointer(address: u64) -> Constant {
    if address == 0 { Constant::Zero } else { Constant::Integer(address as i64) }
}

/// Moves the addresses of data into exported variables, whose values a C compiler cannot assume.
///
/// gcc does not count a store through a literal address as an escape, and would drop the frames that the collector reads.
pub fn hide_addresses(program: &mut Program) {
    let Program { functions, globals, types, .. } = program;
    let mut holders = FxHashMap::default();
    let mut hide = |expr: &mut Expr| {
        let ExprKind::Constant(Constant::Integer(address)) = expr.kind else { return };
        if types.pointee(expr.ty).is_none() {
            return;
        }
        let number = holders.len();
        expr.kind = ExprKind::Global(*holders.entry((address, expr.ty)).or_insert_with(|| {
            globals.push(Global {
                name: format!("generated_address_{number}").into(),
                span: Span::NONE,
                ty: expr.ty,
                qualifiers: Qualifiers::default(),
                linkage: Linkage::Export,
                thread_local: false,
                value: Some(Constant::Integer(address)),
            })
        }));
    };
    functions.rows_mut().iter_mut().flat_map(|function| &mut function.body).for_each(|body| body.rewrite(&mut hide));
}

/// One request. Its functions are numbered from the keeper, which is 0.
struct Job<'a> {
    specializer: &'a Specializer,
    objects: FxHashMap<u64, &'a [u8]>,
    root: Snapshot<'a>,
    /// The closure and the stencil of function 1, and so on.
    instances: Vec<(u64, &'a Function)>,
    by_closure: FxHashMap<u64, usize>,
}

impl<'a> Job<'a> {
    fn bytes(&self, object: u64, offset: u64, size: u64) -> Option<&'a [u8]> {
        self.objects.get(&object)?.get(offset as usize..)?.get(..size as usize)
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match self.specializer.program.target.big_endian {
            true => bytes.iter().fold(0, append),
            false => bytes.iter().rev().fold(0, append),
        }
    }

    fn stencil_of(&self, closure: u64) -> Option<&'a (Function, usize)> {
        let Specializer { program, code_offset, lifted, .. } = self.specializer;
        lifted.get(&self.number(self.bytes(closure, *code_offset, program.target.pointer_size.into())?))
    }

    /// The number of the function that stands for a closure, if that was lifted.
    fn instance(&mut self, closure: u64) -> Option<usize> {
        let (stencil, _) = self.stencil_of(closure)?;
        // The root is a copy, and recursive code leads to its original.
        let past_header = self.specializer.code_offset as usize..;
        let is_root = self.objects[&closure].get(past_header.clone()) == self.root.bytes.get(past_header);
        let closure = if is_root { self.root.address } else { closure };
        Some(*self.by_closure.entry(closure).or_insert_with(|| {
            self.instances.push((closure, stencil));
            self.instances.len()
        }))
    }

    fn fill(&mut self, mut function: Function, closure: u64, callees: &mut Vec<usize>) -> Function {
        let mut filler = Filler { job: self, closure, locals: &function.locals, known: FxHashMap::default(), callees };
        function.body.iter_mut().for_each(|body| filler.value(body));
        function
    }
}

struct Filler<'f, 'a> {
    job: &'f mut Job<'a>,
    closure: u64,
    locals: &'f Table<LocalId, Local>,
    /// The immutable locals that hold one of the objects, or a constant scalar.
    known: FxHashMap<LocalId, Constant>,
    callees: &'f mut Vec<usize>,
}

impl Filler<'_, '_> {
    fn value(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Constant(value) if is_environment(value) => *value = pointer(self.closure),
            ExprKind::Local(local) => {
                if let Some(value) = self.known.get(local) {
                    expr.kind = ExprKind::Constant(value.clone());
                }
            }
            ExprKind::Let { local, value } => {
                self.value(value);
                let scalar = value.as_constant().filter(|_| self.types().scalar(value.ty).is_some()).cloned();
                let value = self.object(value).map(pointer).or(scalar).filter(|_| !self.locals[*local].mutable);
                self.known.extend(value.map(|value| (*local, value)));
            }
            // An arm that cannot run is neither spliced nor compiled.
            ExprKind::If { condition, then, otherwise } => {
                self.value(condition);
                match condition.as_constant().filter(|_| !has_label(then) && !has_label(otherwise)) {
                    Some(truth) => {
                        *expr = if *truth == Constant::boolean(true) { then.take() } else { otherwise.take() };
                        self.value(expr);
                    }
                    None => [then, otherwise].into_iter().for_each(|arm| self.value(arm)),
                }
            }
            ExprKind::Switch { value, cases, otherwise } => {
                self.value(value);
                let is_plain = || !has_label(otherwise) && cases.iter().all(|case| !has_label(&case.body));
                match value.as_constant().filter(|_| is_plain()) {
                    Some(Constant::Integer(key)) => {
                        let case = cases.iter_mut().find(|case| case.keys.contains(key));
                        *expr = case.map_or(&mut **otherwise, |case| &mut case.body).take();
                        self.value(expr);
                    }
                    _ => {
                        cases.iter_mut().map(|it| &mut it.body).chain([&mut **otherwise]).for_each(|it| self.value(it))
                    }
                }
            }
            ExprKind::Primitive { primitive, arguments } => {
                arguments.iter_mut().for_each(|argument| self.value(argument));
                let known: Option<Vec<_>> =
                    arguments.iter().map(|it| it.as_constant().map(|value| (it.ty, value))).collect();
                if let Some(value) = known.and_then(|known| fold(self.types(), *primitive, &known, expr.ty)) {
                    expr.kind = ExprKind::Constant(value);
                }
            }
            ExprKind::Assign { place, value } => {
                self.place(place);
                self.value(value);
            }
            ExprKind::AddressOf(place) => self.place(place),
            ExprKind::Field { .. } => {
                self.place(expr);
                if let Some(value) = self.read(expr) {
                    expr.kind = ExprKind::Constant(value);
                }
            }
            ExprKind::Call { function, arguments } => {
                arguments.iter_mut().for_each(|argument| self.value(argument));
                if self.job.specializer.appliers.contains(function)
                    && let Some(instance) = self.object(&arguments[0]).and_then(|closure| self.job.instance(closure))
                {
                    self.callees.push(instance);
                    *function = FunctionId::new(self.job.specializer.helper_count + instance);
                    arguments.remove(0);
                }
            }
            _ => expr.each_child_mut(|part| self.value(part)),
        }
    }

    fn types(&self) -> &Types {
        &self.job.specializer.program.types
    }

    /// A place stays a place.
    fn place(&mut self, place: &mut Expr) {
        match &mut place.kind {
            ExprKind::Local(_) => {}
            ExprKind::Field { base, .. } => self.place(base),
            ExprKind::Element { base, index, .. } => {
                self.place(base);
                self.value(index);
            }
            _ => self.value(place),
        }
    }

    /// The address that an expression has, if it is that of one of the objects.
    fn object(&self, expr: &Expr) -> Option<u64> {
        let address = match &expr.kind {
            ExprKind::Cast(inner) => self.object(inner)?,
            &ExprKind::Constant(Constant::Integer(address)) => address as u64,
            _ => return None,
        };
        let is_pointer = matches!(self.types()[expr.ty].kind, TypeKind::Pointer { .. });
        (is_pointer && self.job.objects.contains_key(&address)).then_some(address)
    }

    /// The value of an object's field, if it will have no other.
    fn read(&self, field: &Expr) -> Option<Constant> {
        let program = &self.job.specializer.program;
        let ExprKind::Field { base, index, .. } = &field.kind else { return None };
        let ExprKind::Deref(holder) = &base.kind else { return None };
        let (object, layouts) = (self.object(holder)?, program.layouts());
        let offset = layouts.record(base.ty).offsets[*index as usize];
        let value = self.constant(field.ty, self.job.bytes(object, offset, layouts.of(field.ty).size)?);
        let is_settled = program.types.fields(base.ty)[*index as usize].settled && value != Constant::Zero;
        (object == self.closure || is_settled).then_some(value)
    }

    fn constant(&self, ty: TypeId, bytes: &[u8]) -> Constant {
        let types = self.types();
        if types.is_aggregate(ty) {
            return Constant::Bytes(bytes.into());
        }
        let bits = self.job.number(bytes);
        types.scalar(ty).map_or(pointer(bits), |scalar| fold::constant(scalar, fold::from_memory(scalar, bits)))
    }
}

/// Decides for each function after those that it calls. One that a callee leads back to stays a function.
fn choose_inlining(functions: &mut [Function], callees: &[Vec<usize>]) {
    let mut uses = vec![0_usize; functions.len()];
    callees.iter().flatten().for_each(|&callee| uses[callee] += 1);
    // What each function that is finished adds to a caller.
    let mut added: Vec<Option<usize>> = vec![None; functions.len()];
    let (mut seen, mut is_recursive) = (vec![false; functions.len()], vec![false; functions.len()]);
    let mut path = vec![(0, callees[0].iter())];
    while let Some((index, rest)) = path.last_mut() {
        let index = *index;
        match rest.next() {
            Some(&callee) if !std::mem::replace(&mut seen[callee], true) => path.push((callee, callees[callee].iter())),
            Some(&callee) => is_recursive[callee] |= added[callee].is_none(),
            None => {
                let mut size: usize = callees[index].iter().filter_map(|&callee| added[callee]).sum();
                functions[index].body.iter().for_each(|body| body.walk(&mut |_| size += 1));
                let is_spliced =
                    index > 0 && !is_recursive[index] && size <= LARGEST_SPLICE && size * (uses[index] - 1) <= COPIES;
                functions[index].inlining = if is_spliced { Inlining::Always } else { Inlining::IfWorthIt };
                added[index] = Some(if is_spliced { size } else { 0 });
                path.pop();
            }
        }
    }
}
