//! Shares work on functions among the processor's cores.
//!
//! Invariant: the results are in the order of the functions, however the work was shared.

use std::num::NonZero;
use std::sync::Mutex;
use std::{panic, thread};

/// Fewer values than this are compiled before another thread has started.
const VALUES_PER_THREAD: usize = 2_000;

/// `values` is the number of HIR values in all the items.
pub fn map<I: Iterator + Send, R: Send>(items: I, values: usize, work: impl Fn(I::Item) -> R + Sync) -> Vec<R> {
    let threads = match values / VALUES_PER_THREAD {
        0 | 1 => return items.map(work).collect(),
        most => most.min(thread::available_parallelism().map_or(1, NonZero::get)),
    };
    let items = Mutex::new(items.enumerate());
    let share = || {
        let next = || items.lock().ok()?.next();
        std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // If a thread cannot start, the others do its share.
        let helpers: Vec<_> = (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, share)).collect();
        let mut results = share();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|fault| panic::resume_unwind(fault)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
