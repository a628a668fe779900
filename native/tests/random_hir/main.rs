//! Compiles random functions of HIR, and holds what they leave in memory to what an interpreter finds.
//!
//! `SMELT_TEST_SEEDS=100` tries more of them.

mod expressions;
mod interpret;
mod statements;

use expressions::Random;
use smelt_native::generate::Generator;
use smelt_native::hir::{self, Function};
use smelt_native::machine::{Format, Machine, Processor};
use smelt_native::module::{Data, Module, Origin, Scope, Symbol, SymbolId, SymbolKind};
use smelt_native::{Compiled, Destination, Options, file};
use smelt_tast::hooks::Hooks;
use std::io::Write as _;
use std::process::Command;

const FUNCTIONS: usize = 12;
/// Each function has so many bytes of the memory to itself.
const AREA: usize = 256;
const MEMORY: SymbolId = SymbolId(0);
const DRIVER: &str = r#"
#include <stdio.h>
extern unsigned char memory[];
void run(void);
int main(void) {
    run();
    for (int index = 0; index < SIZE; index++) printf("%d ", memory[index]);
}
"#;

#[test]
fn x64_system_v() {
    let runner: &[&str] = if cfg!(target_arch = "x86_64") { &[] } else { &["qemu-x86_64"] };
    check(Machine { processor: Processor::X64, format: Format::Elf }, "x86_64-linux-gnu-gcc", runner);
}

#[test]
fn x64_windows() {
    check(Machine { processor: Processor::X64, format: Format::Coff }, "x86_64-w64-mingw32-gcc", &["wine"]);
}

#[test]
fn arm64() {
    check(Machine { processor: Processor::Arm64, format: Format::Elf }, "aarch64-linux-gnu-gcc", &["qemu-aarch64"]);
}

fn check(machine: Machine, compiler: &str, runner: &[&str]) {
    if let Some(tool) = runner.iter().chain([&compiler]).find(|tool| which::which(tool).is_err()) {
        // The harness would hide what `eprintln!` prints.
        return writeln!(std::io::stderr(), "skipped a check with {tool}, which is not installed")
            .expect("stderr is open");
    }
    let seeds = std::env::var("SMELT_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (module, functions) =
            program(machine, Random(3 * seed + machine.processor as u64 + 2 * machine.format as u64));
        let expected = interpret::run(&module, &functions);
        for (optimize, improve) in [(false, false), (true, false), (true, true)] {
            let destination = Destination::Executable;
            let options =
                Options { optimize, debug: false, verify: true, stack_guard: false, main: false, destination };
            let mut functions = functions.clone();
            hir::passes::run(&module, &mut functions, &Options { optimize: improve, ..options }, Hooks::NONE).unwrap();
            let generator = Generator { module: &module, options: &options, hooks: Hooks::NONE };
            let code = functions.iter().map(|function| generator.code(function).unwrap()).collect();
            let found = execute(&Compiled::new(module.clone(), code), compiler, runner);
            assert_eq!(found.len(), expected.len());
            if let Some(index) = (0..found.len()).find(|&index| found[index] != expected[index]) {
                let function = functions.iter().find(|function| function.symbol.0 as usize == 1 + index / AREA);
                let text = function.map(|function| generator.mir_text(function).unwrap()).unwrap_or_default();
                let (area, byte) = (index / AREA, index % AREA);
                panic!("{text}seed {seed}, optimised {optimize}, passes {improve}: byte {byte} of f{area} differs");
            }
        }
    }
}

/// The last function calls each of the others.
fn program(machine: Machine, mut random: Random) -> (Module, Vec<Function>) {
    let bytes: Vec<u8> = (0..FUNCTIONS * AREA / 8).flat_map(|_| random.bits().to_le_bytes()).collect();
    let memory =
        Data { symbol: MEMORY, size: bytes.len() as u64, alignment: 16, read_only: false, bytes, pointers: Vec::new() };
    let mut module = Module { machine, symbols: Default::default(), data: vec![memory] };
    let mut symbol = |name: &str, kind, scope| {
        module.symbols.push(Symbol { name: name.into(), kind, scope, origin: Origin::Generated })
    };
    symbol("memory", SymbolKind::Data, Scope::Export);
    let symbols: Vec<_> =
        (0..FUNCTIONS).map(|index| symbol(&format!("f{index}"), SymbolKind::Function, Scope::Local)).collect();
    let mut functions: Vec<_> =
        (0..FUNCTIONS).map(|index| statements::function(&mut random, &symbols, index)).collect();
    functions.push(statements::caller(&mut random, symbol("run", SymbolKind::Function, Scope::Export), &symbols));
    (module, functions)
}

fn execute(compiled: &Compiled, compiler: &str, runner: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("random.o"), file::object_file(compiled, None).unwrap()).unwrap();
    std::fs::write(folder.path().join("driver.c"), DRIVER).unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let size = format!("-DSIZE={}", FUNCTIONS * AREA);
    run(Command::new(compiler).args([&size, "-static", "driver.c", "random.o", "-o", "random.exe"]));
    let output = run(Command::new("env").arg("WINEDEBUG=-all").args(runner).arg("./random.exe"));
    output.split_whitespace().map(|byte| byte.parse().unwrap()).collect()
}
