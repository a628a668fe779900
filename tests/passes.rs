//! What the user's passes change in the code, where a program's output cannot show it.

mod common;
#[path = "common/project.rs"]
mod project;

use project::Project;
use std::fs;

fn dump(stage: &str, source: &str) -> String {
    let project = Project::with(&[("main.sysmel", source)]);
    let outcome = project.smelt(&format!("dump {stage} --target x86_64-unknown-linux-gnu main.sysmel"));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    outcome.stdout
}

fn example(name: &str) -> String {
    fs::read_to_string(format!("examples/passes/{name}")).unwrap()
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
    let save = r#"ImageBuilder new addNativeEntryPoint: main; addProgramEntity: noteCall; addFlags: #("--emit" "exe"); saveTo: "counted"."#;
    let source = example("count_calls.sysmel").replace("public function main", "function main") + save;
    let project = Project::with(&[("build.sysmel", &source)]);
    let built = project.smelt("run build.sysmel");
    assert_eq!(built.status, Some(0), "{}", built.stderr);
    project.shell("./counted").prints("55 after 178 calls\n");
}
