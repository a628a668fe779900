//! The `smelt` command.
//!
//! Invariant: it ends with status 0, with 1 after saying what went wrong, with 2 for wrong usage, or with the status
//! that the user's program chose. It never ends by a panic or a signal.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod allocator;
mod bindgen;
mod cli;
mod commands;
mod compile;
mod product;
mod running;
mod terminal;
mod tools;

use smelt_frontend::Compiler;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::{panic, process, thread};
use terminal::console;
use terminal::failure::Failure;

fn main() {
    allocator::serve_tree_sitter();
    let command = cli::Command::from_arguments();
    panic::set_hook(Box::new(report_panic));
    let style = command.message_format();
    let worker = thread::Builder::new().stack_size(Compiler::STACK_SIZE).spawn(move || commands::execute(&command));
    let outcome = match worker {
        Ok(worker) => worker.join().unwrap_or(Err(Failure::Status(1))),
        Err(error) => Err(Failure::io("cannot reserve the compiler's stack", error)),
    };
    process::exit(match outcome.and_then(|program| console::flush().map(|()| program)) {
        Ok(Some(program)) => program.run(),
        Ok(None) => 0,
        Err(failure) => failure.report(style),
    });
}

fn report_panic(panic: &panic::PanicHookInfo) {
    let place = panic.location().map(|place| format!(" (at {place})")).unwrap_or_default();
    if let Some(failure) = Failure::after_suspects("the result cannot be compiled") {
        failure.report(cli::MessageFormat::Human);
        return;
    }
    let failure = Failure::internal(format!("{}{place}", panic.payload_as_str().unwrap_or("a panic")));
    failure.report(cli::MessageFormat::Human);
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        console::print_error(&backtrace.to_string());
    }
}
