//! Takes any text as the Tonel file of a class `Case` through both translations of Slang, and the shared passes.

#![no_main]

mod sandbox;

use sandbox::Sandbox;
use smelt_frontend::slang::{self, Purpose, Translation};
use smelt_frontend::tonel::{self, Loaded, Request};
use smelt_frontend::{LibraryFile, Severity};

/// The superclass of the cases in `tests/slang`, which make good seeds.
const CHECKS: &str = include_str!("../tests/slang/Checks.class.st");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sandbox::on_compiler_stack(|| compile(&String::from_utf8_lossy(bytes))));

fn compile(text: &str) {
    let library = smelt_runtime::SMALLTALK_FILES.iter().map(|file| LibraryFile { path: file.path, text: file.text });
    let request = Request {
        files: vec![("Checks.class.st".into(), CHECKS.into()), ("Case.class.st".into(), text.into())],
        library: library.collect(),
        class: "Case".into(),
        options: Vec::new(),
        strict_types: false,
    };
    let Loaded { ast, sources, diagnostics, module } =
        tonel::load(Sandbox::with(""), sandbox::target(), sandbox::LIMITS, &request);
    sandbox::assert_placed(&diagnostics, &sources);
    let Some(module) = module else { return };
    for purpose in [Purpose::C, Purpose::Simulation] {
        let Translation { program, diagnostics, .. } =
            slang::translate(&ast, sources.clone(), &module.unit, sandbox::target(), purpose);
        sandbox::assert_placed(&diagnostics, &sources);
        if diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
            sandbox::lower(program);
        }
    }
}
