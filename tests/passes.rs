//! What the user's passes change in the code, where a program's output cannot show it.

mod common;

use std::fs;
use std::path::Path;

fn dump(stage: &str, source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.sysmel"), source).unwrap();
    let mut smelt = common::smelt(folder.path());
    let outcome = common::run(smelt.args(["dump", stage, "--target", "x86_64-unknown-linux-gnu", "main.sysmel"]), b"");
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    outcome.stdout
}

fn example(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/passes").join(name)).unwrap()
}

#[test]
fn a_pass_over_cast_adds_an_attribute() {
    let c = dump("cast", &example("hot_functions.sysmel"));
    assert!(c.contains("__attribute__((hot)) int32_t triangle(int32_t n) {"), "{c}");
}

#[test]
fn passes_over_mir_and_assembly_move_a_block_and_drop_padding() {
    let source = example("native.sysmel");
    let digit_sum = |source: &str| {
        let assembly = dump("asm", source);
        assembly.split("\n\n").find(|function| function.contains("digitSum:")).unwrap().to_owned()
    };
    let (with, without) = (digit_sum(&source), digit_sum(&source[source.find("neverInline").unwrap()..]));
    let returns_before_loop = |code: &str| code.find("\tret") < code.find("\tdivl");
    assert!(returns_before_loop(&without) && !returns_before_loop(&with), "{without}\n{with}");
    let paddings = |code: &str| code.matches(".p2align").count();
    assert!(paddings(&with) < paddings(&without), "{without}\n{with}");
}

#[test]
fn an_image_builder_runs_the_passes() {
    let folder = tempfile::tempdir().unwrap();
    let save = r#"ImageBuilder new addNativeEntryPoint: main; addProgramEntity: noteCall; addFlags: #("--emit" "exe"); saveTo: "counted"."#;
    fs::write(
        folder.path().join("build.sysmel"),
        example("count_calls.sysmel").replace("public function main", "function main") + save,
    )
    .unwrap();
    let built = common::run(common::smelt(folder.path()).args(["run", "build.sysmel"]), b"");
    assert_eq!(built.status, Some(0), "{}", built.stderr);
    let ran = common::run(&mut std::process::Command::new(folder.path().join("counted")), b"");
    assert_eq!(ran.stdout, "55 after 178 calls\n");
}
