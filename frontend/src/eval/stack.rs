//! Frames, and what is read from them: positions, traces and the innermost `Try`.
//!
//! Invariant: outside the interpreter's loop every frame is in `frames`, and the last is the one to resume. A call
//! from Rust starts with a frame at `Code::FINISH`, past which nothing here looks.

use super::address::Gone;
use super::bytecode::{Pc, Register};
use super::code::Code;
use super::collect::Holds;
use super::word::{Word, block_of};
use super::{Failure, Machine, Stop};
use smelt_tast::{Check, Name, Program, Span};

/// A frame sees this many registers, so that no `Register` is out of bounds.
pub const WINDOW: usize = 1 << Register::BITS;
/// A trace has at most so many of the innermost frames, and the innermost of the user's.
const TRACE_LENGTH: usize = 64;

pub type Trace = Vec<(Name, Span)>;

#[derive(Clone, Copy)]
pub struct Frame {
    /// The next instruction.
    pub pc: Pc,
    pub base: u32,
    /// Gets the result of the call that the frame waits for.
    pub result: Register,
}

#[derive(Default)]
pub struct Stack {
    pub registers: Vec<Word>,
    pub frames: Vec<Frame>,
}

impl Stack {
    pub fn register(&self, frame: &Frame, register: Register) -> Word {
        self.registers[frame.base as usize + register as usize]
    }

    pub fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a call is running")
    }

    /// The registers of the last frame.
    pub fn window(&mut self) -> &mut [Word] {
        let base = self.top().base as usize;
        &mut self.registers[base..]
    }
}

/// What went wrong, before it is known where.
#[derive(Clone, Debug)]
pub enum Fault {
    /// One that the program can catch.
    Check(Check, Name),
    /// What a built program would get away with, or crash on.
    Invalid(Name),
    /// What only a built program can do.
    NeedsC(Name),
    Steps,
    Depth,
    OutOfMemory,
    Stop(Stop),
}

impl Fault {
    pub fn invalid(message: impl Into<Name>) -> Fault {
        Fault::Invalid(message.into())
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Fault {
        Fault::Stop(stop)
    }
}

impl Machine {
    /// The first register that no frame uses.
    pub(super) fn free_register(&self) -> usize {
        self.stack.frames.last().map_or(0, |frame| frame.base as usize + self.code.site(frame).top as usize)
    }

    pub(super) fn push_frame(&mut self, pc: Pc, base: usize) -> Result<(), Fault> {
        let Stack { registers, frames } = &mut self.stack;
        if frames.len() > self.limits.depth || base as u64 > (self.limits.memory / 8).min(u32::MAX.into()) {
            return Err(Fault::Depth);
        }
        if registers.len() < base + WINDOW {
            // Not `resize`: fresh zeros cost nothing until they are touched.
            let old = std::mem::replace(registers, vec![0; (base + WINDOW) * 2]);
            registers[..old.len()].copy_from_slice(&old);
        }
        frames.push(Frame { pc, base: base as u32, result: 0 });
        Ok(())
    }

    /// The frames of the innermost call from Rust, innermost first.
    fn running(&self) -> impl Iterator<Item = &Frame> {
        self.stack.frames.iter().rev().take_while(|frame| frame.pc != Code::FINISH)
    }

    /// Each running function, inlined ones too, with the place that it has reached.
    fn places(&self) -> impl Iterator<Item = (&Name, Span)> {
        let contexts = &self.code.contexts;
        self.running().flat_map(move |frame| {
            let site = self.code.site(frame);
            let outwards = std::iter::successors(Some((site.context, site.span)), |&(context, _)| {
                Some((contexts[context as usize].caller, contexts[context as usize].call))
            });
            outwards.take_while(|&(context, _)| context != 0).map(|(at, span)| (&contexts[at as usize].name, span))
        })
    }

    /// The innermost place in the user's code, or failing that in any.
    pub(super) fn user_span(&self, program: &Program) -> Span {
        let own = self.places().find(|&(_, span)| !program.sources.is_library(span));
        own.or_else(|| self.places().next()).map_or(Span::NONE, |(_, span)| span)
    }

    pub(super) fn trace(&self, program: &Program) -> Trace {
        let is_own = |&(_, span): &(&Name, Span)| !program.sources.is_library(span);
        let mut places = self.places();
        let mut trace: Vec<_> = places.by_ref().take(TRACE_LENGTH).collect();
        if !trace.iter().any(is_own) {
            trace.extend(places.find(is_own));
        }
        trace.into_iter().map(|(name, span)| (name.clone(), span)).collect()
    }

    /// `Primitive::Position`. Clean-ups may run before the error is reported, so it notes how the program got here.
    pub(super) fn position(&mut self, program: &Program) -> Word {
        let text = self.heap.text(program.sources.position(self.user_span(program)).as_bytes());
        self.traces.insert(text, self.trace(program));
        text
    }

    pub(super) fn is_in_try(&self) -> bool {
        self.running().any(|frame| self.code.site(frame).landing != 0)
    }

    pub(super) fn unwind(&mut self) -> Result<(), Fault> {
        if !self.is_in_try() {
            return Err(Fault::invalid("there is nothing to unwind to"));
        }
        loop {
            let frame = *self.stack.top();
            let site = self.code.site(&frame);
            let landing = self.code.landings[site.landing as usize];
            for root in self.code.roots(site.roots, landing.roots).filter(|root| root.holds == Holds::Variable) {
                self.heap.revoke(block_of(self.stack.register(&frame, root.register)), Gone::OutOfScope);
            }
            if site.landing != 0 {
                self.stack.top().pc = landing.target;
                return Ok(());
            }
            self.stack.frames.pop();
        }
    }

    pub(super) fn stop(&self, program: &Program, fault: Fault) -> Stop {
        let limits = self.limits;
        let raise = |flag: &str| Some(format!("if that is meant, raise the limit with `{flag}`"));
        let (message, help) = match fault {
            Fault::Stop(stop) => return stop,
            Fault::Check(_, message) | Fault::Invalid(message) => (message.to_string(), None),
            Fault::NeedsC(what) => (
                format!("the evaluator cannot {what}"),
                Some("do this under `main`, not at compile time, and run it with `--backend c`".into()),
            ),
            Fault::Steps => {
                (format!("compile-time code has not finished after {} steps", limits.steps), raise("--max-steps"))
            }
            Fault::Depth => ("stack overflow: calls are nested too deeply".into(), raise("--max-depth")),
            Fault::OutOfMemory => {
                (format!("out of memory: the limit is {} MB", limits.memory >> 20), raise("--max-memory"))
            }
        };
        Stop::Failed(Box::new(Failure { message, help, trace: self.trace(program) }))
    }
}
