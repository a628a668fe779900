//! Tracing: copies what the roots reach, out of the open program and the evaluator's heap, into a closed program.
//!
//! Invariant: shaking changes no answer. It is a fixpoint by rapid type analysis: a method is kept if a reachable
//! message can find it in a type that reachable code or data gives a value of. A thing gets its new id when it is
//! first named and is copied later, from a queue, so long chains of objects or calls take no stack.

mod code;
mod data;
mod memory;
mod perform;

use crate::eval::{Embedder, Failure, Stop};
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{FunctionId, GlobalId, Message, MessageId, Name, ObjectId, Program, Span, Stage, TypeId};
use std::collections::VecDeque;

#[derive(Default)]
pub struct Roots {
    pub entry: Option<FunctionId>,
    pub functions: Vec<FunctionId>,
    pub globals: Vec<GlobalId>,
    /// The back end can compile C text.
    pub through_c: bool,
}

/// Ids of functions, globals, messages and objects here are the open program's.
enum Work {
    Function(FunctionId),
    Global(GlobalId),
    Object(ObjectId),
    MirroredField(ObjectId, u32),
    Case(MessageId, TypeId),
    TypeObject(TypeId),
    /// The allocation at this address.
    Allocation(u64),
}

struct Tracer<'a> {
    embedder: &'a mut dyn Embedder,
    /// Its types and sources come last, since analysis adds to them.
    image: Program,
    /// Each with the place that led to it.
    queue: VecDeque<(Work, Span)>,
    /// The place that led to what is being copied.
    origin: Span,

    // From the open program's ids to the image's.
    functions: FxHashMap<FunctionId, FunctionId>,
    globals: FxHashMap<GlobalId, GlobalId>,
    messages: FxHashMap<MessageId, MessageId>,
    objects: FxHashMap<ObjectId, ObjectId>,

    /// For each type, the live types under it, and the messages whose receiver has that type.
    live_under: FxHashMap<TypeId, Vec<TypeId>>,
    messages_to: FxHashMap<TypeId, Vec<MessageId>>,
    asks_for_types: bool,
    through_c: bool,
    /// Mirrored fields, by the class that declares them: those that code uses, and the objects that wait for others.
    used_mirrors: FxHashSet<(TypeId, u32)>,
    unused_mirrors: FxHashMap<(TypeId, u32), Vec<ObjectId>>,

    calls: code::DirectCalls,
    reflection: perform::Reflection,
    memory: memory::Memory,
}

pub fn trace(embedder: &mut impl Embedder, roots: &Roots) -> Result<Program, Stop> {
    let mut image = Program::new(embedder.program().target.clone());
    // Before tracing runs anything, so that a built program goes on from where the evaluator's `main` would.
    image.last_identity_hash = embedder.parts().0.last_identity_hash();
    let mut tracer = Tracer {
        embedder,
        image,
        queue: VecDeque::new(),
        origin: Span::NONE,
        functions: FxHashMap::default(),
        globals: FxHashMap::default(),
        messages: FxHashMap::default(),
        objects: FxHashMap::default(),
        live_under: FxHashMap::default(),
        messages_to: FxHashMap::default(),
        asks_for_types: false,
        through_c: roots.through_c,
        used_mirrors: FxHashSet::default(),
        unused_mirrors: FxHashMap::default(),
        calls: code::DirectCalls::default(),
        reflection: perform::Reflection::default(),
        memory: memory::Memory::default(),
    };
    tracer.make_live(TypeId::NIL);
    tracer.image.entry = roots.entry.map(|entry| tracer.function(entry));
    for &function in &roots.functions {
        tracer.function(function);
    }
    for &global in &roots.globals {
        tracer.global(global);
    }
    while !tracer.queue.is_empty() {
        while let Some((work, origin)) = tracer.queue.pop_front() {
            tracer.origin = origin;
            tracer.perform(work)?;
        }
        tracer.find_performed_selectors()?;
    }
    tracer.refuse_direct_uses_of_compiler(roots.entry.iter().chain(&roots.functions).copied())?;
    tracer.finish()
}

fn failure(message: String, help: &str, trace: Vec<(Name, Span)>) -> Stop {
    Stop::Failed(Box::new(Failure { message, help: Some(help.into()), trace }))
}

impl Tracer<'_> {
    fn open(&self) -> &Program {
        self.embedder.program()
    }

    fn schedule(&mut self, work: Work) {
        self.queue.push_back((work, self.origin));
    }

    /// Refuses something that compile-time code has left behind.
    fn cannot_keep(&self, what: &str) -> Stop {
        let message = format!("a built program cannot keep {what} that was made at compile time");
        failure(message, "make it under `main`", vec![("".into(), self.origin)])
    }

    fn perform(&mut self, work: Work) -> Result<(), Stop> {
        match work {
            Work::Function(function) => self.copy_function(function),
            Work::Global(global) => self.copy_global(global),
            Work::Object(object) => self.copy_object(object),
            Work::MirroredField(object, index) => self.copy_mirrored_field(object, index),
            Work::Allocation(address) => self.copy_allocation(address),
            Work::Case(message, receiver) => {
                let method = self.embedder.resolve(message, receiver)?;
                let method = self.function(method);
                self.image.messages[self.messages[&message]].cases.push((receiver, method));
                Ok(())
            }
            Work::TypeObject(ty) => {
                let object = self.embedder.type_object(ty)?;
                let object = self.object(object);
                self.image.live_types.insert(ty, Some(object));
                Ok(())
            }
        }
    }

    fn message(&mut self, open: MessageId) -> MessageId {
        if let Some(&known) = self.messages.get(&open) {
            return known;
        }
        let message = Message { cases: Vec::new(), ..self.open().messages[open].clone() };
        let receiver = message.signature.parameters[0];
        let id = self.image.messages.push(message);
        self.messages.insert(open, id);
        self.messages_to.entry(receiver).or_default().push(open);
        self.schedule(Work::Case(open, TypeId::NIL));
        let live = self.live_under.get(&receiver).into_iter().flatten();
        self.queue.extend(live.map(|&ty| (Work::Case(open, ty), self.origin)));
        id
    }

    /// Notes that a managed value may have this run-time type, or be a box of it.
    fn make_live(&mut self, ty: TypeId) {
        if ty == TypeId::BOOLEAN {
            self.make_live(TypeId::TRUE);
            return self.make_live(TypeId::FALSE);
        }
        if ty == TypeId::NEVER || self.image.live_types.contains_key(&ty) {
            return;
        }
        self.image.live_types.insert(ty, None);
        if self.asks_for_types {
            self.schedule(Work::TypeObject(ty));
        }
        // Every message has a case for nil from the start.
        for ancestor in self.embedder.program().types.ancestry(ty).filter(|_| ty != TypeId::NIL) {
            self.live_under.entry(ancestor).or_default().push(ty);
            let messages = self.messages_to.get(&ancestor).into_iter().flatten();
            self.queue.extend(messages.map(|&message| (Work::Case(message, ty), self.origin)));
        }
    }

    fn ask_for_types(&mut self) {
        if !std::mem::replace(&mut self.asks_for_types, true) {
            self.queue.extend(self.image.live_types.keys().map(|&ty| (Work::TypeObject(ty), self.origin)));
        }
    }

    fn finish(mut self) -> Result<Program, Stop> {
        self.finish_reflection()?;
        let handlers = self.embedder.handlers();
        self.image.handlers = handlers.and_then(|global| self.globals.get(&global).copied());
        self.image.types = self.open().types.clone();
        self.image.attributes = self.open().attributes.clone();
        self.image.sources = self.open().sources.clone();
        self.finish_objects();
        self.memory.finish(&mut self.image);
        for message in self.image.messages.rows_mut() {
            message.cases.sort_unstable();
        }
        Ok(Program { stage: Stage::Traced, ..self.image })
    }
}
