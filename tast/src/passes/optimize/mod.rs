//! Makes each function as plain as its author would have written it, callees first.
//!
//! Invariant: a function's meaning does not change, and it gains no effect. The steps feed each other: a send to a
//! known receiver becomes a call, the call is inlined, its boxes cancel, and the closure that it applies comes in view.

mod decide;
mod inline;
mod objects;
mod reduce;
mod simplify;
mod sweep;
pub mod usage;

pub use inline::{expand, expand_blocks};
pub use reduce::{constant_type, direct_call};
pub use simplify::instead_of;

use super::edit::{Editor, edit_body, has_managed_values, is_within};
use crate::effects::Analysis;
use crate::{Expr, FunctionId, Inlining, Program, Table};

/// Each round uncovers one more level of closures handed down.
const ROUNDS: usize = 12;
/// The most nodes that an adapter may have grown to and still be inlined.
const ADAPTER: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Waiting,
    Running,
    /// Running, and something that it calls has called it.
    Reentered,
    Done {
        recursive: bool,
    },
}

/// What is inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zeal {
    /// Only what asks for it.
    Asked,
    /// All but the operators on `Integer`, which type flow has yet to see.
    ButArithmetic,
    Full,
}

struct Optimizer {
    analysis: Analysis,
    progress: Table<FunctionId, Progress>,
    /// The functions that are worth a look even if none of their calls can be inlined.
    changed: Vec<bool>,
    zeal: Zeal,
}

pub fn run(program: &mut Program, zeal: Zeal) {
    revisit(program, zeal, vec![true; program.functions.len()]);
}

/// Optimises again what type flow and the checks of casts can have changed.
pub fn revisit_managed(program: &mut Program, zeal: Zeal) {
    let changed =
        program.functions.rows().iter().map(|function| has_managed_values(&program.types, function)).collect();
    revisit(program, zeal, changed);
}

/// Optimises again the functions that have changed.
pub fn revisit(program: &mut Program, zeal: Zeal, changed: Vec<bool>) {
    let progress = program.functions.ids().map(|_| Progress::Waiting).collect();
    let mut optimizer = Optimizer { analysis: Analysis::of(program), progress, changed, zeal };
    // In this order `finish` seldom has to call itself.
    for node in optimizer.analysis.graph.bottom_up() {
        if let Some(function) = optimizer.analysis.graph.nodes.as_function(node) {
            optimizer.finish(program, function);
        }
    }
}

impl Optimizer {
    /// Optimises the function unless that has begun, and answers whether it may be inlined.
    fn finish(&mut self, program: &mut Program, id: FunctionId) -> bool {
        match self.progress[id] {
            Progress::Waiting => {
                self.progress[id] = Progress::Running;
                edit_body(program, id, |editor, body| self.improve(editor, body));
                self.progress[id] = Progress::Done { recursive: self.progress[id] == Progress::Reentered };
            }
            Progress::Running => self.progress[id] = Progress::Reentered,
            Progress::Reentered | Progress::Done { .. } => {}
        }
        self.progress[id] == Progress::Done { recursive: false }
    }

    fn improve(&mut self, editor: &mut Editor, body: &mut Expr) {
        if !self.changed[editor.id.0 as usize] && !inline::run(self, editor, body) {
            return;
        }
        let is_adapter = self.zeal != Zeal::Asked && inline::is_adapter(editor.function(), body);
        self.iterate(editor, body);
        // What it adapts may have been inlined in it, and must still be inlined through it.
        if is_adapter && is_within(body, ADAPTER) && editor.function().inlining == Inlining::IfWorthIt {
            editor.function_mut().inlining = Inlining::Always;
        }
    }

    fn iterate(&mut self, editor: &mut Editor, body: &mut Expr) {
        for _ in 0..ROUNDS {
            let mut changed = simplify::run(editor, body);
            sweep::run(editor, &self.analysis, body);
            changed |= inline::run(self, editor, body) || decide::run(editor, &self.analysis, body);
            changed |= !changed && self.zeal != Zeal::Asked && objects::run(editor, body);
            if !changed {
                return;
            }
        }
        simplify::run(editor, body);
        sweep::run(editor, &self.analysis, body);
    }
}
