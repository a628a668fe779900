//! How every pass table calls on the passes that a user has written.
//!
//! Invariant: a user's pass sees one function at a time, as a plain tree of the fields that serde finds in it, and
//! what it changes is verified before any other pass sees it.

use crate::{Name, Span};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What can be shown to a user's pass, and read back.
pub trait Mirror: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Mirror for T {}

/// The form that a table's passes work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Tast,
    Cast,
    Hir,
    Mir,
    Assembly,
}

impl Level {
    pub const ALL: [Level; 5] = [Level::Tast, Level::Cast, Level::Hir, Level::Mir, Level::Assembly];

    pub fn name(self) -> &'static str {
        ["tast", "cast", "hir", "mir", "assembly"][self as usize]
    }
}

/// A user's pass has failed, and the user has been told.
#[derive(Debug)]
pub struct Stopped;

/// Why a pass table did not run to its end.
#[derive(Debug)]
pub enum Fault {
    /// One in Smelt. It names the pass.
    Internal(String),
    Misfit(crate::Misfit),
    Stopped,
}

impl From<Stopped> for Fault {
    fn from(_: Stopped) -> Fault {
        Fault::Stopped
    }
}

/// The function that a pass is shown.
pub struct Subject {
    pub name: Name,
    pub span: Span,
}

/// Tables of names, each with its own, that say what the numbers in a tree stand for.
pub type Legend = Vec<(&'static str, Vec<Name>)>;

pub trait UserPasses {
    /// Those that come between a built-in pass and the next.
    fn after(&self, level: Level, built_in: &str) -> Vec<usize>;
    /// Whether the function is the user's own.
    fn wants(&self, subject: &Subject) -> bool;
    /// It holds until the next.
    fn explain(&self, legend: Legend);
    /// Answers the tree as the pass left it, if that differs.
    fn run(&self, pass: usize, subject: &Subject, tree: &Value) -> Result<Option<Value>, Stopped>;
    fn blame(&self, pass: usize, subject: &Subject, fault: &str) -> Stopped;
}

#[derive(Clone, Copy)]
pub struct Hooks<'a>(pub Option<&'a dyn UserPasses>);

impl Hooks<'_> {
    pub const NONE: Hooks<'static> = Hooks(None);

    pub fn any_after(self, level: Level, built_in: &str) -> bool {
        self.0.is_some_and(|passes| !passes.after(level, built_in).is_empty())
    }

    pub fn explain(self, legend: impl FnOnce() -> Legend) {
        self.0.inspect(|passes| passes.explain(legend()));
    }

    /// Runs the passes that follow a built-in one. `verify` gets the function as it was, and as a pass has left it.
    pub fn offer<T: Mirror>(
        self,
        (level, built_in): (Level, &str),
        subject: &Subject,
        function: &mut T,
        verify: impl Fn(&T, &mut T) -> Result<(), String>,
    ) -> Result<(), Stopped> {
        let Some(passes) = self.0.filter(|passes| passes.wants(subject)) else { return Ok(()) };
        for pass in passes.after(level, built_in) {
            let blame = |fault: String| passes.blame(pass, subject, &fault);
            let tree = serde_json::to_value(&*function).map_err(|fault| blame(fault.to_string()))?;
            if let Some(changed) = passes.run(pass, subject, &tree)? {
                let mut changed = serde_path_to_error::deserialize(changed)
                    .map_err(|fault| blame(format!("the part at `{}` is wrong: {}", fault.path(), fault.inner())))?;
                verify(function, &mut changed).map_err(blame)?;
                *function = changed;
            }
        }
        Ok(())
    }
}
