//! What slow work counts for against the limit on steps, so that any endless loop ends about as soon as an empty one.

use super::Machine;

pub const C_CALL: u64 = 10;
pub const COLLECTION: u64 = 200;
/// A question for the compiler.
pub const SERVICE: u64 = 100;

/// To fill, copy, search or sweep so many.
pub fn of_bytes(bytes: u64) -> u64 {
    bytes / 128
}

impl Machine {
    /// If it takes the last, the next call or turn of a loop fails.
    pub(super) fn spend(&mut self, steps: u64) {
        self.steps = self.steps.saturating_sub(steps);
    }
}
