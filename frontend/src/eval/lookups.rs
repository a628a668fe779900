//! What the embedder has answered about sends, until a method is added or replaced.

use super::bytecode::Op;
use super::code::Code;
use super::small::Shortcut;
use rustc_hash::FxHashMap;
use smelt_tast::{FunctionId, MessageId, TypeId};

const RECENT: usize = 1024;

type Key = (MessageId, TypeId);

#[derive(Clone, Copy)]
pub struct Method {
    pub function: FunctionId,
    pub route: Route,
}

/// What a send can do in place of calling its method.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Route {
    Call,
    /// For `SmallInteger`s, if the result is a managed value.
    Integers {
        shortcut: Shortcut,
        is_managed: bool,
    },
    /// The method answers a word of its receiver.
    Field {
        offset: u16,
    },
    /// The method passes its arguments to its receiver, and may box the answer.
    Closure {
        boxes: bool,
    },
}

const VACANT: (Key, Method) =
    ((MessageId(u32::MAX), TypeId::NIL), Method { function: FunctionId(0), route: Route::Call });

pub struct Lookups {
    all: FxHashMap<Key, Method>,
    /// Some of `all`, each in the one row that its key picks.
    recent: Box<[(Key, Method); RECENT]>,
}

#[inline(always)]
fn row((message, receiver): Key) -> usize {
    (message.0 as usize * 97 + receiver.0 as usize) % RECENT
}

impl Lookups {
    pub fn new() -> Lookups {
        Lookups { all: FxHashMap::default(), recent: Box::new([VACANT; RECENT]) }
    }

    #[inline(always)]
    pub fn find(&mut self, key: Key) -> Option<&Method> {
        if self.recent[row(key)].0 != key {
            self.recall(key)?;
        }
        Some(&self.recent[row(key)].1)
    }

    #[cold]
    fn recall(&mut self, key: Key) -> Option<()> {
        self.recent[row(key)] = (key, *self.all.get(&key)?);
        Some(())
    }

    pub fn remember(&mut self, key: Key, method: Method, code: &mut Code) {
        self.all.insert(key, method);
        if let Route::Integers { .. } = method.route {
            self.settle_guesses(code, 0);
        }
    }

    pub fn forget(&mut self, code: &mut Code) {
        let all = std::mem::take(&mut self.all);
        all.keys().for_each(|&key| self.recent[row(key)] = VACANT);
        if all.values().any(|method| matches!(method.route, Route::Integers { .. })) {
            self.settle_guesses(code, 0);
        }
    }

    /// Puts each guess from the `first` on in the code, or takes it out.
    pub fn settle_guesses(&self, code: &mut Code, first: usize) {
        for guess in &code.guesses[first..] {
            let route = self.all.get(&(guess.message, TypeId::SMALL_INTEGER)).map(|method| method.route);
            let holds = matches!(route, Some(Route::Integers { shortcut, .. }) if shortcut == guess.shortcut);
            code.ops[guess.pc as usize] = if holds { guess.op } else { Op::Move { to: 0, from: 0 } };
        }
    }
}
