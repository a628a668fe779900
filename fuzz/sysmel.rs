//! Takes any text as Sysmel through the formatter, the front end and the shared passes.

#![no_main]

mod sandbox;

use sandbox::Sandbox;
use smelt_frontend::{Compiler, syntax};
use smelt_tast::FileId;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sandbox::on_compiler_stack(|| compile(&String::from_utf8_lossy(bytes))));

fn compile(text: &str) {
    let _ = syntax::format(FileId(0), text);
    let mut compiler = Compiler::new(Sandbox::with(text), sandbox::target(), sandbox::LIMITS);
    let checked = compiler.load("fuzzed.sysmel".as_ref()).and_then(|()| compiler.finish());
    let traced = checked.and_then(|()| compiler.trace(true));
    sandbox::assert_placed(&compiler.take_diagnostics(), &compiler.program().sources);
    traced.into_iter().for_each(sandbox::lower);
}
