//! What a program needs of the C runtime, whichever back end compiles it.

use crate::heap::{self, Service};
use std::collections::BTreeSet;

/// The runtime's sources and headers for a program that calls these functions of it.
pub fn files<'a>(
    called: impl IntoIterator<Item = &'a str>,
    collects: bool,
    freestanding: bool,
) -> BTreeSet<&'static str> {
    let fail = if freestanding { "smelt_bare_fail.c" } else { "smelt_fail.c" };
    let defining = |function: &str| match function {
        "smelt_guard_stack" => Some("smelt_stack.c"),
        "smelt_fail" | "smelt_abort" | "smelt_list_calls" => Some(fail),
        _ if function == Service::CompileCode.name() => Some("smelt_code.c"),
        _ => function.starts_with("smelt_os_").then_some("smelt_os.c"),
    };
    let mut files: BTreeSet<&str> =
        called.into_iter().filter_map(defining).chain(["smelt.h", "smelt_program.h"]).collect();
    files.extend(freestanding.then_some("smelt_bare.c"));
    if collects {
        files.extend(heap::RUNTIME_FILES.iter().chain([&fail]));
        files.extend(freestanding.then_some("smelt_bare_heap.c"));
    }
    files
}

/// What C's `main` does around the program's entry.
#[derive(Clone, Copy)]
pub struct Startup {
    /// By `smelt_os_start`.
    pub keeps_arguments: bool,
    /// By `smelt_os_finish`.
    pub flushes: bool,
}

impl Startup {
    pub fn of(calls: impl Fn(&str) -> bool) -> Startup {
        Startup {
            keeps_arguments: calls("smelt_os_arguments") || calls("smelt_os_argument_count"),
            flushes: calls("smelt_os_write"),
        }
    }
}
