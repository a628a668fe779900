//! Counts how a body uses each of its locals.

use crate::passes::edit::{Editor, as_local};
use crate::{Expr, ExprKind, LocalId, Table, Types, place_root};
use std::ops::Index;

#[derive(Clone, Copy, Default)]
pub struct Uses {
    /// Every mention but as the whole place of an `Assign`.
    pub reads: i32,
    /// Assignments to it or to a part of it.
    pub writes: i32,
    /// Refs and pointers to it.
    pub addresses: i32,
    /// Closures that capture it, and whatever else needs this very variable.
    pub holds: i32,
}

impl Uses {
    /// Whether only code that names it can see or change it.
    pub fn is_private(self) -> bool {
        self.addresses == 0 && self.holds == 0
    }

    pub fn is_only_read(self) -> bool {
        self.is_private() && self.writes == 0
    }

    pub fn is_unread(self) -> bool {
        self.is_private() && self.reads == 0
    }
}

pub struct Usage {
    locals: Table<LocalId, Uses>,
    /// Whether the body had a `Label`.
    pub has_label: bool,
}

impl Index<LocalId> for Usage {
    type Output = Uses;

    fn index(&self, local: LocalId) -> &Uses {
        /// Whoever made a local after the count only reads it.
        const NEW: Uses = Uses { reads: i32::MAX, writes: 0, addresses: 0, holds: 0 };
        self.locals.get(local).unwrap_or(&NEW)
    }
}

impl Usage {
    pub fn of(editor: &Editor, body: &Expr) -> Usage {
        let function = editor.function();
        let held = function.locals.rows().iter().map(|local| local.qualifiers.volatile || local.watch.is_some());
        let locals = held.map(|held| Uses { holds: held.into(), ..Uses::default() }).collect();
        let mut usage = Usage { locals, has_label: false };
        function.captures.iter().for_each(|&capture| usage.locals[capture].holds += 1);
        body.walk(&mut |expr| usage.count(editor.types(), expr, 1));
        usage
    }

    /// Takes one node, but not its operands, out of the counts.
    pub fn forget(&mut self, types: &Types, expr: &Expr) {
        self.count(types, expr, -1);
    }

    #[inline(always)]
    fn count(&mut self, types: &Types, expr: &Expr, step: i32) {
        match &expr.kind {
            ExprKind::Local(local) => self.locals[*local].reads += step,
            ExprKind::Label(_) => self.has_label = true,
            ExprKind::Assign { place, .. } => {
                if let Some(local) = as_local(place_root(types, place)) {
                    self.locals[local].writes += step;
                    self.locals[local].reads -= step * i32::from(as_local(place).is_some());
                }
            }
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => {
                if let Some(local) = as_local(place_root(types, place)) {
                    self.locals[local].addresses += step;
                }
            }
            ExprKind::Closure { captures: locals, .. } | ExprKind::Verbatim { pinned: locals, .. } => {
                locals.iter().for_each(|&local| self.locals[local].holds += step);
            }
            // It may be a macro that assigns.
            ExprKind::CallUndeclared { arguments, .. } => {
                arguments.iter().filter_map(as_local).for_each(|local| self.locals[local].holds += step);
            }
            _ => {}
        }
    }
}
