//! Where the user's code meets the compiler: macros, and the objects that mirror nodes, types and environments.

mod code_compiling;
mod code_trees;
mod custom_nodes;
mod embedded;
mod embedder;
mod expansion;
mod hooks;
mod image_builder;
mod lifting;
mod mirror;
mod passes;
mod quasi_quote;
mod readers;
mod reflection;
mod scopes;
mod services;

pub(super) use hooks::Hook;
pub use passes::UserPass;
pub(super) use reflection::TYPE_FACETS;
pub(super) use services::Service;

use super::prelude::*;
use crate::syntax::EmbeddedId;

#[derive(Default)]
pub(super) struct Macros {
    embedded: Table<EmbeddedId, embedded::Embedded>,
    /// The number of the expansion whose macro is running, or 0.
    mark: u32,
    marks_made: u32,
    /// What each macro call became, for `dump expanded`.
    expansions: FxHashMap<NodeId, NodeId>,
    /// Definitions in functions, which wait for those to run.
    postponed: Vec<services::Postponed>,
    /// When each facet of a type was last filled, and whether for an image.
    revealed: FxHashMap<(TypeId, u32), ([usize; 3], bool)>,
    passes: passes::Passes,
    source_codes: FxHashMap<smelt_tast::FileId, ObjectId>,
    /// The files that a user's language has read.
    foreign_files: FxHashSet<smelt_tast::FileId>,
    /// The environments of those whose tree has yet to be evaluated.
    unread_files: FxHashSet<Env>,
    /// The mark that `addScope:` gives for each environment.
    scope_marks: FxHashMap<Env, u32>,
    /// The field that each slot object describes.
    slots: FxHashMap<ObjectId, super::classes::Member>,
    /// What each `ImageBuilder` has traced.
    images: Vec<smelt_tast::Program>,
    loans: embedded::Loans,
    pub hooks: hooks::Hooks,
    pub lifting: lifting::Lifting,
}
