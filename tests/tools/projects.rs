use crate::common;
use crate::project::Project;

#[test]
fn a_new_project_runs_tests_and_builds_at_once() {
    let project = Project::with(&[]);
    assert_eq!(project.smelt("new app").status, Some(0));
    project.smelt("new app").fails(1, "already exists");
    project.smelt("run app -- Ada").prints("Hello, Ada!\n");
    let inside = |line: &str| common::run(project.command(line).current_dir(project.path("app")), b"");
    inside("test").prints("test GreetingTest>>testHasTheName ... ok\n\n1 passed, 0 failed, 0 skipped\n");
    inside("fmt --check").prints("");
    inside("build --backend native").prints("");
    project.shell("app/app").prints("Hello, world!\n");
    project.smelt("run").fails(2, "no `main.sysmel`");
}

#[test]
fn a_package_is_found_on_the_path_and_loads_once() {
    let project = Project::with(&[
        ("app/b.sysmel", "loadPackageNamed: \"Left\". loadPackageNamed: \"Base\". printLine(left + base + a)."),
        ("app/a.sysmel", "public global a := 100."),
        ("one/Left/package.sysmel", "loadPackageNamed: \"Base\". public global left := base * 10."),
        ("two/Base/package.sysmel", "public global base := 2."),
    ]);
    project
        .smelt("SMELT_PATH=two run app --package-path one")
        .prints("Loading package Left\nLoading package Base\n122\n");
    project.smelt("run app").fails(1, "there is no package `Left`");
}

#[test]
fn a_program_may_come_from_standard_input_or_be_a_script() {
    let main = "public function main(words: Array) => Void := printLine(words).";
    let project = Project::with(&[("one", &format!("#!{}\n{main}", env!("CARGO_BIN_EXE_smelt")))]);
    project.write("two", format!("#!/usr/bin/env -S {} run\n{main}", env!("CARGO_BIN_EXE_smelt")));
    project.shell("chmod +x one two && ./one a --help && ./two b").prints("Array(\"a\", \"--help\")\nArray(\"b\")\n");
    common::run(&mut project.command("run -"), main.as_bytes()).prints("Array()\n");
    common::run(&mut project.command("check -"), b"\nnope").fails(1, "<stdin>:2:1");
    let class = b"Class { #name : 'A', #superclass : 'SlangClass' } A >> main [ ^ 3 ]";
    assert_eq!(common::run(&mut project.command("run - --class A"), class).status, Some(3));
    project.write("help", "nope");
    assert!(project.smelt("help").stdout.contains("Usage"));
    assert!(project.smelt("completions bash").stdout.contains("--package-path"));
}
