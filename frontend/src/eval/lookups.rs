//! What the embedder has answered about sends, until a method is added or replaced.

use super::bytecode::Shortcut;
use rustc_hash::FxHashMap;
use smelt_tast::{FunctionId, MessageId, TypeId};

const RECENT: usize = 1024;

type Key = (MessageId, TypeId);

#[derive(Clone, Copy)]
pub struct Method {
    pub function: FunctionId,
    pub shortcut: Option<Shortcut>,
}

pub struct Lookups {
    all: FxHashMap<Key, Method>,
    /// Some of `all`, each in the one row that its key picks.
    recent: Box<[Option<(Key, Method)>; RECENT]>,
}

#[inline(always)]
fn row((message, receiver): Key) -> usize {
    (message.0 as usize * 97 + receiver.0 as usize) % RECENT
}

impl Lookups {
    pub fn new() -> Lookups {
        Lookups { all: FxHashMap::default(), recent: Box::new([None; RECENT]) }
    }

    #[inline(always)]
    pub fn find(&mut self, key: Key) -> Option<Method> {
        match self.recent[row(key)] {
            Some((known, method)) if known == key => Some(method),
            _ => self.recall(key),
        }
    }

    #[cold]
    fn recall(&mut self, key: Key) -> Option<Method> {
        let method = *self.all.get(&key)?;
        self.recent[row(key)] = Some((key, method));
        Some(method)
    }

    pub fn remember(&mut self, key: Key, method: Method) {
        self.all.insert(key, method);
    }

    pub fn forget(&mut self) {
        for key in std::mem::take(&mut self.all).into_keys() {
            self.recent[row(key)] = None;
        }
    }
}
