//! Drives the interpreter, and does for it whatever needs the embedder, the collector or the host.

use super::bytecode::{Call, Pc};
use super::code::Code;
use super::compile::{self, Tier};
use super::heap::Role;
use super::interpret::Trap;
use super::lookups::Method;
use super::stack::Fault;
use super::word::{self, Format, NIL, Word, block_of, reference};
use super::{Embedder, Failure, Machine, Stop, libc, steps};
use smelt_tast::{Constant, FunctionId, Linkage, MessageId, ObjectId, Primitive, TypeId};

/// Calls from Rust may nest so deep. Each takes some of Rust's stack, on the embedder's side above all.
const NESTING: usize = 4000;

/// After so many steps it pays to analyse what the library's loops could inline.
const LONG_RUN: u64 = 100_000;

pub struct Driver<'a>(pub &'a mut dyn Embedder);

impl Driver<'_> {
    fn machine(&mut self) -> &mut Machine {
        self.0.parts().0
    }

    /// Runs a call from Rust. `start` pushes the first frame, whose registers begin where it is told.
    pub fn run(
        &mut self,
        result: TypeId,
        start: impl FnOnce(&mut Self, Call) -> Result<(), Fault>,
    ) -> Result<Constant, Stop> {
        let handlers = self.swap_handlers(NIL);
        let machine = self.machine();
        let (depth, base) = (machine.stack.frames.len(), machine.free_register());
        if machine.suspended_handlers.is_empty() {
            machine.steps = machine.limits.steps;
        }
        machine.suspended_handlers.push(handlers);
        let room = if machine.suspended_handlers.len() > NESTING { Err(Fault::Depth) } else { Ok(()) };
        let outcome = room
            .and_then(|()| machine.push_frame(Code::FINISH, base))
            .and_then(|()| start(self, Call { to: 0, window: 0, count: 0 }))
            .and_then(|()| self.finish());

        self.swap_handlers(handlers);
        let (machine, program, _) = self.0.parts();
        let outcome = match outcome {
            Ok(word) => Ok(machine.heap.constant_of(program, result, word)),
            Err(fault) => Err(machine.stop(program, fault)),
        };
        machine.stack.frames.truncate(depth);
        machine.suspended_handlers.pop();
        machine.system.flush_files();
        outcome
    }

    fn swap_handlers(&mut self, handlers: Word) -> Word {
        let Some(global) = self.0.handlers() else { return NIL };
        let (machine, program, _) = self.0.parts();
        let place = machine.heap.global(program, global);
        let before = machine.heap.load(place, 0, Format::WORD);
        machine.heap.store(place, 0, Format::WORD, handlers);
        before.unwrap_or(NIL)
    }

    fn finish(&mut self) -> Result<Word, Fault> {
        loop {
            let (machine, program, _) = self.0.parts();
            let outcome = match machine.interpret(program) {
                Trap::Finished(word) => return Ok(word),
                Trap::Fault(fault) => Err(fault),
                Trap::Room(size) => machine.make_room(size).map(|()| machine.stack.top().pc -= 1),
                Trap::Call(call, function) => self.call(call, function),
                Trap::Lookup(call, message, receiver) => {
                    self.resolve(message, receiver).and_then(|function| self.call(call, function))
                }
                Trap::Hot(function) => self.compile(function, Tier::Hot).map(drop),
                Trap::Primitive(call, primitive) => self.primitive(call, primitive),
                Trap::Reveal(object, field) => match word::object(object) {
                    Some(block) => {
                        machine.heap.keep(block);
                        self.0.reveal(ObjectId(block), field).map_err(Fault::Stop)
                    }
                    None => Err(machine.heap.bad_reference(NIL)),
                },
            };
            outcome.or_else(|fault| self.raise(fault))?;
        }
    }

    /// Hands a failed check to the library, if the program could catch it.
    fn raise(&mut self, fault: Fault) -> Result<(), Fault> {
        let (check, message) = match fault {
            Fault::Check(check, message) if self.machine().is_in_try() => (check, message),
            _ => return Err(fault),
        };
        let function = self.0.check_failed()?;
        let entry = self.entry(function)?.ok_or_else(|| Fault::Check(check, message.clone()))?;
        let (machine, program, _) = self.0.parts();
        let arguments = [check as Word, machine.heap.text(message.as_bytes()), machine.position(program)];
        machine.push_frame(entry, machine.free_register())?;
        machine.stack.window()[1..4].copy_from_slice(&arguments);
        Ok(())
    }

    /// Where a function's code starts. `None` if C defines it.
    pub fn entry(&mut self, function: FunctionId) -> Result<Option<Pc>, Fault> {
        let (machine, program, _) = self.0.parts();
        if let Some(entry) = machine.code.entry(function) {
            return Ok(Some(entry));
        }
        if matches!(program.functions[function].linkage, Linkage::Import | Linkage::Runtime) {
            return Ok(None);
        }
        if program.functions[function].body.is_none() {
            self.0.analyze(function)?;
        }
        if self.0.program().functions[function].body.is_none() {
            return Ok(None);
        }
        self.compile(function, Tier::First(function)).map(Some)
    }

    fn compile(&mut self, function: FunctionId, tier: Tier) -> Result<Pc, Fault> {
        let (machine, program, _) = self.0.parts();
        let has_run_long = machine.limits.steps.saturating_sub(machine.steps) > LONG_RUN;
        let wanted = compile::wanted_in_loops(program, &program.functions[function], has_run_long);
        self.analyze_inlined(wanted)?;
        let (machine, program, _) = self.0.parts();
        let entry = compile::compile(machine, program, &program.functions[function], tier);
        let known = machine.code.entries.len().max(program.functions.len());
        machine.code.entries.resize(known, 0);
        machine.heat.resize(known, 0);
        machine.code.entries[function.0 as usize] = entry;
        Ok(entry)
    }

    /// Gives bodies to the library's `inline` functions that a loop calls, since a running loop is not compiled again.
    pub fn analyze_inlined(&mut self, mut wanted: Vec<FunctionId>) -> Result<(), Stop> {
        while let Some(function) = wanted.pop() {
            if self.0.program().functions[function].body.is_none() {
                self.0.analyze(function)?;
                let program = self.0.program();
                wanted.extend(program.functions[function].body.iter().flat_map(|body| compile::wanted(program, body)));
            }
        }
        Ok(())
    }

    /// Starts a call whose arguments are in place, or makes the whole of it if C defines the function.
    pub fn call(&mut self, call: Call, function: FunctionId) -> Result<(), Fault> {
        let entry = self.entry(function)?;
        let (machine, program, host) = self.0.parts();
        if let Some(entry) = entry {
            let caller = machine.stack.top();
            caller.result = call.to;
            let base = caller.base as usize + call.window as usize;
            return machine.push_frame(entry, base);
        }
        let result = libc::call(machine, program, host, function, call)?;
        machine.stack.window()[call.to as usize] = result;
        Ok(())
    }

    fn resolve(&mut self, message: MessageId, receiver: TypeId) -> Result<FunctionId, Fault> {
        let function = self.0.resolve(message, receiver)?;
        self.entry(function)?;
        let (machine, program, _) = self.0.parts();
        let method = Method { function, route: compile::route(program, &machine.code, function) };
        machine.lookups.remember((message, receiver), method, &mut machine.code);
        Ok(function)
    }

    fn perform(&mut self, call: Call) -> Result<(), Fault> {
        let (first, count) = (call.window as usize + 1, call.count as usize - 2);
        let machine = self.machine();
        let [receiver, selector] = [first, first + 1].map(|register| machine.stack.window()[register]);
        let (receiver, selector_type) = (machine.heap.type_of(receiver), machine.heap.type_of(selector));
        let method = match machine.performed.get(&(selector, receiver, count)).copied() {
            Some(known) => known,
            None if selector_type != self.0.standard_class("StringSymbol")? => None,
            None => {
                let machine = self.machine();
                machine.heap.keep(block_of(selector));
                let text = String::from_utf8_lossy(machine.bytes(ObjectId(block_of(selector)))).into_owned();
                let understood = self.0.selectors(receiver, count)?.iter().any(|each| **each == text);
                let message = understood.then(|| self.0.dynamic_message(&text, count));
                let method = message.map(|message| self.resolve(message, receiver)).transpose()?;
                self.machine().performed.insert((selector, receiver, count), method);
                method
            }
        };
        let Some(method) = method else {
            let fallback = self.0.perform_fallback(count)?;
            return self.call(call, fallback);
        };
        self.machine().stack.window().copy_within(first + 2..first + 2 + count, first + 1);
        self.call(Call { count: call.count - 1, ..call }, method)
    }

    fn primitive(&mut self, call: Call, primitive: Primitive) -> Result<(), Fault> {
        let (machine, program, _) = self.0.parts();
        let registers = call.window as usize + 1..call.window as usize + 1 + call.count as usize;
        let mut arguments = [0; 3];
        arguments.iter_mut().zip(&machine.stack.window()[registers.clone()]).for_each(|(to, from)| *to = *from);
        let result = match primitive {
            Primitive::Unwind => return machine.unwind(),
            Primitive::Perform => return self.perform(call),
            Primitive::Position => machine.position(program),
            Primitive::Abort => {
                let [text, length, position] = arguments;
                let message = String::from_utf8_lossy(machine.heap.read(text, length)?).into_owned();
                let trace = machine.traces.remove(&position).unwrap_or_else(|| machine.trace(program));
                return Err(Stop::Failed(Box::new(Failure { message, help: None, trace })).into());
            }
            Primitive::TypeOf => {
                let ty = machine.heap.type_of(arguments[0]);
                reference(self.0.type_object(ty)?.0, 0)
            }
            Primitive::Compiler => {
                machine.spend(steps::SERVICE);
                let words = machine.stack.window()[registers].to_vec();
                let constant = |&word| machine.heap.constant_of(program, TypeId::ANY, word);
                let operands: Vec<Constant> = words[1..].iter().map(constant).collect();
                let at = machine.user_span(program);
                let answer = self.0.serve(words[0] as u32, &operands, at)?;
                let (machine, program, _) = self.0.parts();
                machine.heap.word_of(program, TypeId::ANY, &answer)
            }
            // There is no image yet, and the compiler knows every symbol.
            Primitive::ImageSymbols => {
                let array = self.0.standard_class("Array")?;
                let (machine, program, _) = self.0.parts();
                reference(machine.instantiate(program, array, 0).0, 0)
            }
            _ => machine.heap_primitive(primitive, arguments)?,
        };
        self.machine().stack.window()[call.to as usize] = result;
        Ok(())
    }
}

impl Machine {
    fn heap_primitive(&mut self, primitive: Primitive, arguments: [Word; 3]) -> Result<Word, Fault> {
        let [first, second, ..] = arguments;
        let (heap, block) = (&mut self.heap, block_of(first));
        match primitive {
            Primitive::StaysPut => {
                let moves = matches!(heap.block(first).role, Role::Instance | Role::Boxed);
                return Ok((!moves || heap.watchers.pins.contains_key(&block)).into());
            }
            Primitive::IdentityHash => return Ok(heap.identity_hash(first).into()),
            Primitive::Clone => {
                let size = word::object(first).map_or(0, |_| heap.block(first).bytes.len());
                self.make_room(size as u64)?;
                return Ok(self.heap.shallow_copy(first));
            }
            Primitive::Collect => self.collect(),
            Primitive::Pin | Primitive::Unpin if word::object(first).is_none() => {}
            Primitive::Pin => *heap.watchers.pins.entry(block).or_default() += 1,
            Primitive::Unpin => {
                if let Some(pins @ 2..) = heap.watchers.pins.remove(&block) {
                    heap.watchers.pins.insert(block, pins - 1);
                }
            }
            Primitive::WatchDeath => heap.watchers.watched.push((first, second)),
            Primitive::NextDead => return Ok(heap.watchers.dead.pop_front().unwrap_or(NIL)),
            Primitive::NewHandle => {
                heap.watchers.last_handle += 1;
                heap.watchers.handles.insert(heap.watchers.last_handle, first);
                return Ok(heap.watchers.last_handle);
            }
            Primitive::HandleValue => return Ok(heap.watchers.handles.get(&first).copied().unwrap_or(NIL)),
            Primitive::FreeHandle => drop(heap.watchers.handles.remove(&first)),
            _ => return Err(Fault::invalid(format!("the primitive `{}` is misused", primitive.info().name))),
        }
        Ok(NIL)
    }
}
