//! What the extension examples and `ImageBuilder` promise beyond a program's output.

mod common;

use common::Outcome;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)
}

fn succeed(command: &mut Command) -> Outcome {
    let outcome = common::run(command, b"");
    assert_eq!(outcome.status, Some(0), "{command:?}: {}", outcome.stderr);
    outcome
}

fn folder_with(name: &str, text: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

#[test]
fn units_leave_the_c_of_bare_floats() {
    let dump = |units| succeed(common::smelt(&example("units")).args(["dump", "cast", units, "flight.sysmel"])).stdout;
    let checked = dump("quantity.sysmel");
    assert!(checked.contains("double step"), "{checked}");
    assert_eq!(checked, dump("bare_floats.sysmel"));
}

#[test]
fn lisp_on_longs_needs_no_collector() {
    let main = "public function fibonacci(n: Int64) => Int64 := n. public function main() => Void := show_numbers().";
    let folder = folder_with("main.sysmel", main);
    let mut build = common::smelt(folder.path());
    build.args(["build", "--emit", "c", "-o", "c"]).args(["lisp/language.sysmel", "lisp/algebra.lisp"].map(example));
    succeed(build.arg("main.sysmel"));
    let program = fs::read_to_string(folder.path().join("c/program.c")).unwrap();
    assert!(program.contains("collatz") && !program.contains("smelt_heap") && !program.contains("alloc"), "{program}");
}

const BUILD_FILE: &str = r#"
    let table mutable := Int32[2] new.
    function add(a: Int32, b: Int32) => Int32 := a + b + table[1].
    function width() => Size := Size valueSize.
    function start() => Int32 := { printLine((1, 2) collect: {:each | each + table[1] asInteger}). 3 }.
    printLine("evaluating").

    table[1] := 100.
    let sums := ImageBuilder new beNoRTTI; addProgramEntity: add; build.
    table[1] := 5.
    sums saveTo: "sums.o".
    {| ImageBuilder new addNativeEntryPoint: start; addFlags: #("--emit" "exe" "-O0"); saveTo: "start"} on: Error do: {:e | nil}.
    ImageBuilder new target: AsmCompilationTarget x86 asImageBuilderTarget; addFlags: #("--emit" "c"); addProgramEntity: width; saveTo: "narrow".
    ImageBuilder new target: AsmCompilationTarget arm64 setForMacOS asImageBuilderTarget; addProgramEntity: add; saveTo: "mac.o".
"#;

#[test]
fn a_script_is_its_own_build_file() {
    let folder = folder_with("build.sysmel", BUILD_FILE);
    let file = |name: &str| folder.path().join(name);
    succeed(common::smelt(folder.path()).args(["check", "build.sysmel"]));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "`check` writes nothing");
    assert_eq!(succeed(common::smelt(folder.path()).args(["run", "build.sysmel"])).stdout, "evaluating\n");

    fs::write(file("main.c"), "int add(int, int); int main(void) { return add(1, 2); }").unwrap();
    succeed(Command::new("cc").current_dir(folder.path()).args(["main.c", "sums.o", "-o", "sums"]));
    assert_eq!(
        common::run(&mut Command::new(file("sums")), b"").status,
        Some(103),
        "the image is as it was at `build`"
    );
    let started = common::run(&mut Command::new(file("start")), b"");
    assert_eq!((started.status, &*started.stdout), (Some(3), "Array(6, 7)\n"));
    assert!(fs::read_to_string(file("narrow/program.c")).unwrap().contains("return 4"));
    assert_eq!(fs::read(file("mac.o")).unwrap()[..8], [0xCF, 0xFA, 0xED, 0xFE, 0x0C, 0, 0, 1], "Mach-O for AArch64");
}
