//! The compiled code, and the tables that say what is true at each instruction.

use super::bytecode::{Op, Pc, Register};
use super::collect::Holds;
use super::small::Shortcut;
use super::stack::{Fault, Frame};
use smelt_tast::{FunctionId, MessageId, Name, Span};

/// What is true at one instruction. In each table that it names, row 0 stands for none.
#[derive(Clone, Copy)]
pub struct Site {
    pub span: Span,
    pub context: u32,
    /// The last of a chain of the registers that lead to blocks.
    pub roots: u32,
    /// That of the function's innermost `Try`.
    pub landing: u32,
    /// The first register that is not in use.
    pub top: Register,
}

#[derive(Clone, Copy)]
pub struct Root {
    pub register: Register,
    pub holds: Holds,
    pub previous: u32,
}

/// A function whose code this is, and the call that it replaces if it is inlined.
pub struct Context {
    pub name: Name,
    pub caller: u32,
    pub call: Span,
}

#[derive(Clone, Copy)]
pub struct Landing {
    pub target: Pc,
    pub roots: u32,
}

pub struct SwitchTable {
    /// In order. If they are `dense`, each key is one more than the last.
    pub cases: Vec<(i64, Pc)>,
    pub dense: bool,
    pub otherwise: Pc,
}

impl SwitchTable {
    #[inline]
    pub fn target(&self, key: i64) -> Pc {
        let index = match self.cases.first() {
            Some(&(first, _)) if self.dense => key.wrapping_sub(first) as usize,
            _ => self.cases.binary_search_by_key(&key, |case| case.0).unwrap_or(usize::MAX),
        };
        self.cases.get(index).map_or(self.otherwise, |case| case.1)
    }
}

/// An instruction on `SmallInteger`s that stands before a send. It is in the code only while the send is known to reach
/// the library's method, which a program may replace.
pub struct Guess {
    pub pc: Pc,
    pub op: Op,
    pub message: MessageId,
    pub shortcut: Shortcut,
}

pub struct Code {
    pub ops: Vec<Op>,
    pub sites: Vec<Site>,
    pub roots: Vec<Root>,
    pub contexts: Vec<Context>,
    pub landings: Vec<Landing>,
    pub switches: Vec<SwitchTable>,
    pub faults: Vec<Fault>,
    pub guesses: Vec<Guess>,
    /// Where each function starts, or 0.
    pub entries: Vec<Pc>,
}

/// The length of each table at some moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extent([usize; 6]);

impl Code {
    pub const FINISH: Pc = 1;

    pub fn new() -> Code {
        Code {
            ops: vec![Op::Finish; 2],
            sites: vec![Site { span: Span::NONE, context: 0, roots: 0, landing: 0, top: 1 }; 2],
            roots: vec![Root { register: 0, holds: Holds::Bits, previous: 0 }],
            contexts: vec![Context { name: "".into(), caller: 0, call: Span::NONE }],
            landings: vec![Landing { target: 0, roots: 0 }],
            switches: Vec::new(),
            faults: Vec::new(),
            guesses: Vec::new(),
            entries: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn entry(&self, function: FunctionId) -> Option<Pc> {
        self.entries.get(function.0 as usize).copied().filter(|&entry| entry != 0)
    }

    /// That of the instruction which a suspended frame is in the middle of.
    pub fn site(&self, frame: &Frame) -> &Site {
        &self.sites[frame.pc as usize - 1]
    }

    /// A chain of roots, back to an earlier link of it.
    pub fn roots(&self, last: u32, until: u32) -> impl Iterator<Item = &Root> {
        let links = std::iter::successors(Some(last), |&link| Some(self.roots[link as usize].previous));
        links.take_while(move |&link| link > until).map(|link| &self.roots[link as usize])
    }

    pub fn extent(&self) -> Extent {
        let Code { ops, roots, contexts, landings, switches, faults, .. } = self;
        Extent([ops.len(), roots.len(), contexts.len(), landings.len(), switches.len(), faults.len()])
    }

    pub fn truncate(&mut self, Extent([ops, roots, contexts, landings, switches, faults]): Extent) {
        self.ops.truncate(ops);
        self.sites.truncate(ops);
        self.roots.truncate(roots);
        self.contexts.truncate(contexts);
        self.landings.truncate(landings);
        self.switches.truncate(switches);
        self.faults.truncate(faults);
        self.guesses.truncate(self.guesses.partition_point(|guess| (guess.pc as usize) < ops));
    }
}
