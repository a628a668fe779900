//! The evaluator: it runs top-level code, macros, pure calls and `--backend eval`.
//!
//! It compiles each function to bytecode on its first call, and checks every access to memory, so it is the oracle
//! for the other back ends.

mod address;
mod bytecode;
mod code;
mod collect;
mod compile;
mod constant;
mod embedder;
mod heap;
mod interpret;
mod libc;
mod lookups;
mod shape;
mod small;
pub(crate) mod snapshot;
mod stack;
mod steps;
mod traps;
mod word;

pub use embedder::*;

use bytecode::Call;
use code::Code;
use compile::Tier;
use heap::{Block, Heap, Role};
use lookups::Lookups;
use rustc_hash::FxHashMap;
use smelt_tast::{Constant, Function, FunctionId, ObjectId, Program, Target, TypeId};
use stack::{Stack, Trace};
use traps::Driver;
use word::{Word, reference};

/// The heap, the stack and the compiled bytecode. Every object that a method here or [`call`] hands out, or that a
/// constant in the open program names, stays alive for good.
pub struct Machine {
    pub limits: Limits,
    heap: Heap,
    stack: Stack,
    code: Code,
    /// What is left of `limits.steps`.
    steps: u64,
    /// How often each function that may be compiled again has been called.
    heat: Vec<u32>,
    lookups: Lookups,
    /// The method, if any, that `Perform` has found for a symbol, a receiver and a number of arguments.
    performed: FxHashMap<(Word, TypeId, usize), Option<FunctionId>>,
    /// For each running call from Rust, the chain of handlers that it interrupted.
    suspended_handlers: Vec<Word>,
    /// How the program last came to each position that it has asked for.
    traces: FxHashMap<Word, Trace>,
    system: libc::System,
}

impl Machine {
    pub fn new(target: &Target, limits: Limits) -> Machine {
        Machine {
            limits,
            heap: Heap::new(target),
            stack: Stack::default(),
            code: Code::new(),
            steps: 0,
            heat: Vec::new(),
            lookups: Lookups::new(),
            performed: FxHashMap::default(),
            suspended_handlers: Vec::new(),
            traces: FxHashMap::default(),
            system: libc::System::default(),
        }
    }

    fn block(&self, object: ObjectId) -> &Block {
        self.heap.block(reference(object.0, 0))
    }

    fn new_object(&mut self, role: Role, ty: TypeId, detail: u32, size: u64) -> ObjectId {
        let block = self.heap.allocate(role, ty, detail, size as usize);
        self.heap.keep(block);
        ObjectId(block)
    }

    /// An instance with every field and element zero.
    pub fn instantiate(&mut self, program: &Program, class: TypeId, length: usize) -> ObjectId {
        let size = self.heap.shapes.instance(program, class).size_with(length as u64);
        self.new_object(Role::Instance, class, length as u32, size)
    }

    /// An instance of a class with 8-bit elements.
    pub fn instantiate_bytes(&mut self, program: &Program, class: TypeId, bytes: &[u8]) -> ObjectId {
        let object = self.instantiate(program, class, bytes.len());
        let room = &mut self.heap.blocks[object.0 as usize].bytes;
        let start = room.len() - bytes.len();
        room[start..].copy_from_slice(bytes);
        object
    }

    /// A closure of function type `ty`, for a function with no captures.
    pub fn closure(&mut self, ty: TypeId, function: FunctionId) -> ObjectId {
        self.new_object(Role::Closure, ty, function.0, 0)
    }

    /// A closure of function type `ty` that shares the captures of `model`. The function declares the same ones.
    pub fn closure_like(&mut self, model: ObjectId, ty: TypeId, function: FunctionId) -> ObjectId {
        let (bytes, captures) = (self.block(model).bytes.clone(), FunctionId(self.block(model).detail));
        self.heap.captures.insert(function, self.heap.captures.get(&captures).cloned().unwrap_or_default());
        let closure = self.new_object(Role::Closure, ty, function.0, bytes.len() as u64);
        self.heap.blocks[closure.0 as usize].bytes.copy_from_slice(&bytes);
        closure
    }

    /// The function that a closure runs. `None` for another object.
    pub fn function_of(&self, object: ObjectId) -> Option<FunctionId> {
        let block = self.block(object);
        (block.role == Role::Closure).then_some(FunctionId(block.detail))
    }

    /// The run-time type of a managed value.
    pub fn type_of(&self, value: &Constant) -> TypeId {
        match value {
            Constant::SmallInteger(_) => TypeId::SMALL_INTEGER,
            Constant::Boxed(TypeId::BOOLEAN, truth) if **truth == Constant::boolean(true) => TypeId::TRUE,
            Constant::Boxed(TypeId::BOOLEAN, _) => TypeId::FALSE,
            Constant::Boxed(ty, _) => *ty,
            Constant::Object(object) => self.block(*object).ty,
            _ => TypeId::NIL,
        }
    }

    fn field_place(&mut self, program: &Program, object: ObjectId, index: u32) -> (Word, TypeId) {
        let class = self.block(object).ty;
        let offset = self.heap.shapes.instance(program, class).offsets[index as usize];
        (reference(object.0, offset), program.types.fields(class)[index as usize].ty)
    }

    /// Reads a field as it stands, without revealing it.
    pub fn field(&mut self, program: &Program, object: ObjectId, index: u32) -> Constant {
        let (place, ty) = self.field_place(program, object, index);
        self.heap.read_constant(program, place, ty)
    }

    pub fn set_field(&mut self, program: &Program, object: ObjectId, index: u32, value: &Constant) {
        let (place, ty) = self.field_place(program, object, index);
        self.heap.write_constant(program, place, ty, value);
    }

    pub fn length(&self, object: ObjectId) -> usize {
        let block = self.block(object);
        if block.role == Role::Instance { block.detail as usize } else { 0 }
    }

    fn element_place(&self, program: &Program, object: ObjectId, index: usize) -> (Word, TypeId) {
        let place = self.heap.elements(reference(object.0, 0), index as u64, 1);
        let ((place, _), ty) = place.zip(program.types.element(self.block(object).ty)).expect("the element exists");
        (place, ty)
    }

    pub fn element(&mut self, program: &Program, object: ObjectId, index: usize) -> Constant {
        let (place, ty) = self.element_place(program, object, index);
        self.heap.read_constant(program, place, ty)
    }

    pub fn set_element(&mut self, program: &Program, object: ObjectId, index: usize, value: &Constant) {
        let (place, ty) = self.element_place(program, object, index);
        self.heap.write_constant(program, place, ty, value);
    }

    /// The elements of an object with 8-bit elements.
    pub fn bytes(&self, object: ObjectId) -> &[u8] {
        let bytes = &self.block(object).bytes;
        &bytes[bytes.len().saturating_sub(self.length(object))..]
    }

    /// Gives an object the fields that its class has gained since it was made. Only type objects need it.
    pub fn grow(&mut self, program: &Program, object: ObjectId) {
        let block = &mut self.heap.blocks[object.0 as usize];
        let size = self.heap.shapes.instance(program, block.ty).size as usize;
        block.bytes.resize(size.max(block.bytes.len()), 0);
    }

    /// Has every function compiled anew on its next call, since some have a new body.
    pub fn forget_code(&mut self) {
        self.code.entries.fill(0);
        self.heat.fill(0);
        self.forget_lookups();
    }

    /// Drops what it remembers of `Embedder::resolve`, since a method has been added or replaced. It is cheap.
    pub fn forget_lookups(&mut self) {
        self.lookups.forget(&mut self.code);
        self.performed = FxHashMap::default();
    }
}

/// Calls a function. With `closure`, it is that object's function, and gets its captures.
///
/// It may be entered again from the embedder. Such a nested call starts with no handlers, and nothing unwinds out of
/// it. The outermost call starts a fresh budget of steps.
pub fn call(
    embedder: &mut impl Embedder,
    function: FunctionId,
    closure: Option<ObjectId>,
    arguments: &[Constant],
) -> Result<Constant, Stop> {
    let result = embedder.program().functions[function].result;
    Driver(embedder).run(result, |driver, call| {
        // Analysis may collect, so it comes before the arguments are made.
        driver.entry(function)?;
        let (machine, program, _) = driver.0.parts();
        let definition = &program.functions[function];
        machine.stack.window()[0] = closure.map_or(word::NIL, |closure| reference(closure.0, 0));
        for (index, (&parameter, argument)) in definition.parameters.iter().zip(arguments).enumerate() {
            let word = machine.heap.word_of(program, definition.locals[parameter].ty, argument);
            machine.stack.window()[index + 1] = word;
        }
        driver.call(Call { count: arguments.len() as u16, ..call }, function)
    })
}

/// Runs a function of no parameters that is in no table and will not run again.
pub fn run_once(embedder: &mut impl Embedder, function: &Function) -> Result<Constant, Stop> {
    let mut extents = None;
    let outcome = Driver(embedder).run(function.result, |driver, _| {
        let wanted = compile::wanted_in_loops(driver.0.program(), function, false);
        driver.analyze_inlined(wanted)?;
        let (machine, program, _) = driver.0.parts();
        let before = machine.code.extent();
        let entry = compile::compile(machine, program, function, Tier::Once);
        extents = Some((before, machine.code.extent()));
        let base = machine.stack.top().base;
        machine.push_frame(entry, base as usize)
    });
    let code = &mut embedder.parts().0.code;
    if let Some((before, _)) = extents.filter(|&(_, after)| after == code.extent()) {
        code.truncate(before);
    }
    outcome
}
