//! Times the stages of a command, for `--timings`, and names those that take long.
//!
//! Stages follow one another and do not nest, so each lasts until the next begins.

use crate::terminal::console;
use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(250);

struct Stage {
    name: &'static str,
    start: Instant,
    /// The name and the end of each step.
    steps: Vec<(&'static str, Instant)>,
}

/// `None` if nobody watches.
static STAGES: Mutex<Option<Vec<Stage>>> = Mutex::new(None);

fn stages() -> MutexGuard<'static, Option<Vec<Stage>>> {
    STAGES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn begin(name: &'static str) {
    stages().iter_mut().for_each(|stages| stages.push(Stage { name, start: Instant::now(), steps: Vec::new() }));
}

/// Says that a step of the present stage has ended.
pub fn step_ended(name: &'static str) {
    stages().iter_mut().flatten().last().into_iter().for_each(|stage| stage.steps.push((name, Instant::now())));
}

/// Runs a build. On a terminal, it says what a long one is doing.
pub fn watch<T>(with_timings: bool, build: impl FnOnce() -> T) -> T {
    let has_terminal = io::stderr().is_terminal();
    *stages() = (with_timings || has_terminal).then(Vec::new);
    if has_terminal {
        // With no thread there is only no progress.
        let _ = thread::Builder::new().spawn(show_progress);
    }
    let outcome = build();
    if let Some(stages) = stages().take().filter(|_| with_timings) {
        console::print_error(&table(&stages, Instant::now()));
    }
    outcome
}

/// Whole lines, since top-level code and the C compiler write to the same terminal.
fn show_progress() {
    let (start, mut shown) = (Instant::now(), "");
    thread::sleep(PATIENCE);
    loop {
        let Some(name) = stages().as_ref().map(|stages| stages.last().map_or("", |stage| stage.name)) else { return };
        if name != shown {
            console::print_error(&format!("[{:>4} s] {name}\n", start.elapsed().as_secs()));
            shown = name;
        }
        thread::sleep(GLANCE);
    }
}

fn table(stages: &[Stage], end: Instant) -> String {
    let mut text = String::new();
    let mut row = |name: &str, time: Duration| _ = writeln!(text, "{:>10.1} ms  {name}", time.as_secs_f64() * 1000.0);
    for (index, stage) in stages.iter().enumerate() {
        row(stage.name, stages.get(index + 1).map_or(end, |next| next.start) - stage.start);
        let mut start = stage.start;
        for &(name, end) in &stage.steps {
            row(&format!("  {name}"), end - std::mem::replace(&mut start, end));
        }
    }
    row("in all", end - stages.first().map_or(end, |stage| stage.start));
    text
}
