//! Checks what a user's pass has made of a function, as far as syntax goes. The C compiler judges the rest.

use crate::syntax::{Function, Statement, StatementKind};
use rustc_hash::FxHashSet;
use smelt_tast::Name;

#[derive(Default)]
struct Jumps<'a> {
    labels: FxHashSet<&'a Name>,
    targets: Vec<&'a Name>,
}

#[derive(Clone, Copy, Default)]
struct Enclosure {
    takes_break: bool,
    takes_continue: bool,
}

pub fn verify(before: &Function, after: &Function) -> Result<(), String> {
    if (&before.head.name, &before.head.ty) != (&after.head.name, &after.head.ty) {
        return Err("its name or its type has changed".into());
    }
    let mut jumps = Jumps::default();
    jumps.gather(&after.body, Enclosure::default())?;
    let lost = jumps.targets.iter().find(|target| !jumps.labels.contains(*target));
    lost.map_or(Ok(()), |target| Err(format!("there is no label `{target}`")))
}

impl<'a> Jumps<'a> {
    fn gather(&mut self, statements: &'a [Statement], inside: Enclosure) -> Result<(), String> {
        statements.iter().try_for_each(|statement| match &statement.kind {
            StatementKind::Break if !inside.takes_break => Err("a `break` is outside any loop or switch".into()),
            StatementKind::Continue if !inside.takes_continue => Err("a `continue` is outside any loop".into()),
            StatementKind::Label(name) if !self.labels.insert(name) => Err(format!("the label `{name}` repeats")),
            StatementKind::Goto(name) => {
                self.targets.push(name);
                Ok(())
            }
            StatementKind::Block(body) => self.gather(body, inside),
            StatementKind::If { then, otherwise, .. } | StatementKind::Preprocessed { then, otherwise, .. } => {
                self.gather(then, inside).and_then(|()| self.gather(otherwise, inside))
            }
            StatementKind::For { body, .. } | StatementKind::DoWhile { body, .. } => {
                self.gather(body, Enclosure { takes_break: true, takes_continue: true })
            }
            StatementKind::Switch { cases, .. } => {
                cases.iter().try_for_each(|case| self.gather(&case.body, Enclosure { takes_break: true, ..inside }))
            }
            _ => Ok(()),
        })
    }
}
