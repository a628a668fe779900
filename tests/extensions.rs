//! What the extension examples and `ImageBuilder` promise beyond a program's output.

mod common;
#[path = "common/project.rs"]
mod project;

use project::{Project, quoted};

#[test]
fn units_leave_the_c_of_bare_floats() {
    let dump = |units| {
        let [units, flight] = [units, "flight"].map(|name| quoted(&format!("examples/units/{name}.sysmel")));
        Project::with(&[]).smelt(&format!("dump cast {units} {flight}"))
    };
    let checked = dump("quantity");
    assert!(checked.stdout.contains("double step"), "{checked:#?}");
    dump("bare_floats").prints(&checked.stdout);
}

#[test]
fn lisp_on_longs_needs_no_collector() {
    let main = "public function fibonacci(n: Int64) => Int64 := n. public function main() => Void := show_numbers().";
    let project = Project::with(&[("main.sysmel", main)]);
    let [language, algebra] = ["examples/lisp/language.sysmel", "examples/lisp/algebra.lisp"].map(quoted);
    project.smelt(&format!("build --emit c -o c {language} {algebra} main.sysmel")).prints("");
    let program = project.text("c/program.c");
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
    let project = Project::with(&[("build.sysmel", BUILD_FILE)]);
    project.smelt("check build.sysmel").prints("evaluating\n");
    assert_eq!(project.list("."), ["build.sysmel"], "`check` writes nothing");
    project.smelt("run build.sysmel").prints("evaluating\n");

    project.write("main.c", "int add(int, int); int main(void) { return add(1, 2); }");
    assert_eq!(project.shell("cc main.c sums.o && ./a.out").status, Some(103), "the image is as it was at `build`");
    project.shell("./start; echo $?").prints("Array(6, 7)\n3\n");
    assert!(project.text("narrow/program.c").contains("return 4"));
    assert_eq!(project.read("mac.o")[..8], [0xCF, 0xFA, 0xED, 0xFE, 0x0C, 0, 0, 1], "Mach-O for AArch64");
}
