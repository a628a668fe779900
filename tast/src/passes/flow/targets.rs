//! The functions that a send may reach.
//!
//! A program may have as many sends of one message as it has classes, so what takes a look at every case is kept.

use super::sets::Set;
use crate::{FunctionId, MessageId, Program, TypeId};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::rc::Rc;

pub struct Target {
    pub function: FunctionId,
    /// Sorted.
    pub receivers: Vec<TypeId>,
    guard: OnceCell<Option<TypeId>>,
}

/// For receivers of unknown type: by message, static type, and whether nil may be one.
#[derive(Default)]
pub struct Targets(FxHashMap<(MessageId, TypeId, bool), Rc<[Target]>>);

impl Targets {
    pub fn of(&mut self, program: &Program, message: MessageId, set: &Set, within: TypeId) -> Rc<[Target]> {
        let sent = &program.messages[message];
        if !set.open {
            return grouped(set.types.iter().filter_map(|&ty| Some((ty, sent.case(ty)?))));
        }
        let admitted = sent.cases.iter().copied().filter(|&(ty, _)| set.admits(&program.types, within, ty));
        self.0.entry((message, within, set.types.contains(&TypeId::NIL))).or_insert_with(|| grouped(admitted)).clone()
    }
}

fn grouped(cases: impl Iterator<Item = (TypeId, FunctionId)>) -> Rc<[Target]> {
    let mut cases: Vec<_> = cases.map(|(ty, function)| (function, ty)).collect();
    cases.sort_unstable();
    let target = |group: &[(FunctionId, TypeId)]| Target {
        function: group[0].0,
        receivers: group.iter().map(|case| case.1).collect(),
        guard: OnceCell::new(),
    };
    cases.chunk_by(|one, other| one.0 == other.0).map(target).collect()
}

impl Target {
    /// A type whose kinds are all its receivers, and none of those of the other targets of its send.
    pub fn guard(&self, program: &Program, all: &[Target]) -> Option<TypeId> {
        *self.guard.get_or_init(|| {
            let types = &program.types;
            let covers = |&kind: &TypeId| self.receivers.iter().all(|&ty| types.is_subtype(ty, kind));
            let kind = types.ancestry(self.receivers[0]).find(covers)?;
            let mut others =
                all.iter().filter(|other| other.function != self.function).flat_map(|other| &other.receivers);
            others.all(|&ty| !types.is_subtype(ty, kind)).then_some(kind)
        })
    }
}
