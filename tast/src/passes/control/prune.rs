//! Drops what the entry and the exports no longer reach.
//!
//! Invariant: afterwards each function, local, global, message and object is reachable, a type is live only if reachable code
//! or data can make a value of it, and a message has cases only for live types. Rows keep their order.

use crate::{
    Constant, Expr, ExprKind, Function, FunctionId, GlobalId, Id, Linkage, LocalId, MessageId, ObjectBody, ObjectId,
    Primitive, Program, Table, TypeId,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone, Copy)]
enum Item {
    Function(FunctionId),
    Global(GlobalId),
    Message(MessageId),
    Object(ObjectId),
    Type(TypeId),
}

struct Reach<'a> {
    program: &'a Program,
    functions: Vec<bool>,
    globals: Vec<bool>,
    messages: Vec<bool>,
    objects: Vec<bool>,
    types: Vec<bool>,
    asks_types: bool,
    /// The cases of reached messages, by the type that they wait for.
    waiting: FxHashMap<TypeId, Vec<FunctionId>>,
    pending: Vec<Item>,
}

pub fn run(program: &mut Program) {
    let Reach { functions, globals, messages, objects, types, asks_types, .. } = Reach::of(program);
    let numbers = Numbers {
        functions: keep(&mut program.functions, &functions),
        globals: keep(&mut program.globals, &globals),
        messages: keep(&mut program.messages, &messages),
        objects: keep(&mut program.objects, &objects),
    };
    program.live_types.retain(|ty, object| {
        *object = object.filter(|_| asks_types).and_then(|object| numbers.objects[object]);
        types[ty.index()]
    });
    for message in program.messages.rows_mut() {
        message.cases.retain(|(ty, _)| types[ty.index()]);
        message.cases.iter_mut().for_each(|(_, function)| renumber(&numbers.functions, function));
    }
    program.functions.rows_mut().iter_mut().for_each(|function| numbers.function(function));
    for value in program.globals.rows_mut().iter_mut().filter_map(|global| global.value.as_mut()) {
        numbers.constant(value);
    }
    program.objects.rows_mut().iter_mut().for_each(|object| numbers.object(&mut object.body));
    for function in [&mut program.entry, &mut program.check_failed] {
        *function = function.and_then(|function| numbers.functions[function]);
    }
    for global in [&mut program.handlers, &mut program.unwinding] {
        *global = global.and_then(|global| numbers.globals[global]);
    }
}

fn each_local(function: &mut Function, mut visit: impl FnMut(&mut LocalId), mut visit_node: impl FnMut(&mut Expr)) {
    function.parameters.iter_mut().chain(&mut function.captures).for_each(&mut visit);
    if let Some(body) = &mut function.body {
        body.rewrite(&mut |expr| {
            expr.each_local_mut(&mut visit);
            visit_node(expr);
        });
    }
}

impl<'a> Reach<'a> {
    fn of(program: &'a Program) -> Reach<'a> {
        let mut reach = Reach {
            program,
            functions: vec![false; program.functions.len()],
            globals: vec![false; program.globals.len()],
            messages: vec![false; program.messages.len()],
            objects: vec![false; program.objects.len()],
            types: vec![false; program.types.table.len()],
            asks_types: false,
            waiting: FxHashMap::default(),
            pending: vec![Item::Type(TypeId::NIL)],
        };
        let is_root = |linkage, name| linkage == Linkage::Export || program.c_symbol(name).is_some_and(|c| c.is_kept);
        let functions = program.functions.iter().filter(|(_, function)| is_root(function.linkage, &function.name));
        reach.pending.extend(functions.map(|(id, _)| id).chain(program.entry).map(Item::Function));
        let globals = program.globals.iter().filter(|(_, global)| is_root(global.linkage, &global.name));
        reach.pending.extend(globals.map(|(id, _)| Item::Global(id)));
        while let Some(item) = reach.pending.pop() {
            let seen = match item {
                Item::Function(id) => &mut reach.functions[id.index()],
                Item::Global(id) => &mut reach.globals[id.index()],
                Item::Message(id) => &mut reach.messages[id.index()],
                Item::Object(id) => &mut reach.objects[id.index()],
                Item::Type(id) => &mut reach.types[id.index()],
            };
            if !std::mem::replace(seen, true) {
                reach.visit(item);
            }
        }
        reach
    }

    fn visit(&mut self, item: Item) {
        let program = self.program;
        match item {
            Item::Function(id) => program.functions[id].body.iter().for_each(|body| body.walk(&mut |e| self.expr(e))),
            Item::Global(id) => program.globals[id].value.iter().for_each(|value| self.constant(value)),
            Item::Message(id) => {
                for &(ty, function) in &program.messages[id].cases {
                    match self.types[ty.index()] {
                        true => self.pending.push(Item::Function(function)),
                        false => self.waiting.entry(ty).or_default().push(function),
                    }
                }
            }
            Item::Object(id) => {
                let body = &program.objects[id].body;
                body.each_constant(|value| self.constant(value));
                match *body {
                    ObjectBody::Instance { class, .. } => self.pending.push(Item::Type(class)),
                    ObjectBody::Closure { ty, function, .. } => {
                        self.pending.extend([Item::Type(ty), Item::Function(function)]);
                    }
                    ObjectBody::Cell { .. } => {}
                }
            }
            Item::Type(ty) => {
                self.pending.extend(self.waiting.remove(&ty).into_iter().flatten().map(Item::Function));
                let object = program.live_types.get(&ty).copied().flatten();
                self.pending.extend(object.filter(|_| self.asks_types).map(Item::Object));
            }
        }
    }

    fn boxed(&mut self, ty: TypeId) {
        self.pending.push(Item::Type(ty));
        if ty == TypeId::BOOLEAN {
            self.pending.extend([TypeId::TRUE, TypeId::FALSE].map(Item::Type));
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Constant(value) => self.constant(value),
            ExprKind::Global(global) => self.pending.push(Item::Global(*global)),
            ExprKind::Call { function, .. } => self.pending.push(Item::Function(*function)),
            ExprKind::Send { message, .. } => self.pending.push(Item::Message(*message)),
            ExprKind::Closure { function, .. } => self.pending.extend([Item::Function(*function), Item::Type(expr.ty)]),
            ExprKind::New { .. } => self.pending.push(Item::Type(expr.ty)),
            ExprKind::Box(value) => self.boxed(value.ty),
            ExprKind::Try { .. } => self.pending.extend(self.program.check_failed.map(Item::Function)),
            ExprKind::Primitive { primitive: Primitive::SmallInteger, .. } => {
                self.pending.push(Item::Type(TypeId::SMALL_INTEGER));
            }
            ExprKind::Primitive { primitive: Primitive::TypeOf, .. } if !self.asks_types => {
                self.asks_types = true;
                let live = self.program.live_types.iter().filter(|(ty, _)| self.types[ty.index()]);
                self.pending.extend(live.filter_map(|(_, object)| object.map(Item::Object)));
            }
            _ => {}
        }
    }

    fn constant(&mut self, value: &Constant) {
        value.walk(&mut |part| match *part {
            Constant::Function(function) => self.pending.push(Item::Function(function)),
            Constant::Address(global, _) => self.pending.push(Item::Global(global)),
            Constant::Object(object) => self.pending.push(Item::Object(object)),
            Constant::SmallInteger(_) => self.pending.push(Item::Type(TypeId::SMALL_INTEGER)),
            Constant::Boxed(ty, _) => self.boxed(ty),
            _ => {}
        });
    }
}

/// Keeps the marked rows, and answers each old row's new id.
fn keep<I: Id, T>(table: &mut Table<I, T>, marked: &[bool]) -> Table<I, Option<I>> {
    let old = std::mem::take(table);
    old.into_iter().zip(marked).map(|(row, &marked)| marked.then(|| table.push(row))).collect()
}

fn renumber<I: Id>(numbers: &Table<I, Option<I>>, id: &mut I) {
    *id = numbers[*id].expect("what a reachable row names is reachable");
}

struct Numbers {
    functions: Table<FunctionId, Option<FunctionId>>,
    globals: Table<GlobalId, Option<GlobalId>>,
    messages: Table<MessageId, Option<MessageId>>,
    objects: Table<ObjectId, Option<ObjectId>>,
}

impl Numbers {
    /// It also drops dead locals: one of a managed type would be enough to bring in the collector.
    fn function(&self, function: &mut Function) {
        let mut named = vec![false; function.locals.len()];
        each_local(function, |local| named[local.index()] = true, |expr| self.expr(expr));
        if named.contains(&false) {
            let numbers = keep(&mut function.locals, &named);
            each_local(function, |local| renumber(&numbers, local), |_| {});
        }
    }

    fn expr(&self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Constant(value) => self.constant(value),
            ExprKind::Global(global) => renumber(&self.globals, global),
            ExprKind::Call { function, .. } | ExprKind::Closure { function, .. } => renumber(&self.functions, function),
            ExprKind::Send { message, .. } => renumber(&self.messages, message),
            _ => {}
        }
    }

    fn object(&self, body: &mut ObjectBody) {
        match body {
            ObjectBody::Instance { fields, elements, .. } => {
                fields.iter_mut().chain([elements]).for_each(|value| self.constant(value));
            }
            ObjectBody::Closure { function, captures, .. } => {
                renumber(&self.functions, function);
                captures.iter_mut().for_each(|value| self.constant(value));
            }
            ObjectBody::Cell { value, .. } => self.constant(value),
        }
    }

    fn constant(&self, value: &mut Constant) {
        match value {
            Constant::Function(function) => renumber(&self.functions, function),
            Constant::Address(global, _) => renumber(&self.globals, global),
            Constant::Object(object) => renumber(&self.objects, object),
            Constant::Aggregate(parts) => Arc::make_mut(parts).iter_mut().for_each(|part| self.constant(part)),
            Constant::Member(_, part) | Constant::Boxed(_, part) => self.constant(Arc::make_mut(part)),
            _ => {}
        }
    }
}
