//! What debuggers and profilers see.

use crate::project::Project;
use crate::{common, has};
use regex::Regex;
use std::process::Command;

fn shapes(flags: &str) -> Project {
    let project = Project::with(&[("shapes.sysmel", include_str!("shapes.sysmel"))]);
    project.smelt(&format!("build shapes.sysmel --backend native {flags}")).prints("");
    project
}

/// Each of gdb's commands comes with a pattern for what it prints.
fn debug(project: &Project, program: &[&str], session: &[(&str, &str)]) {
    let mut gdb = Command::new("gdb");
    gdb.current_dir(project.path(".")).env_remove("DEBUGINFOD_URLS");
    gdb.args(["-nx", "-batch", "-ex", "set breakpoint pending on"]);
    for (command, _) in session {
        gdb.args(["-ex", "echo @@@", "-ex", command]);
    }
    let outcome = common::run(gdb.arg("--args").args(program), b"");
    if outcome.stderr.contains("ptrace") {
        return common::skip("gdb", "may not trace a process here");
    }
    let answers: Vec<&str> = outcome.stdout.split("@@@").skip(1).collect();
    assert_eq!(answers.len(), session.len(), "{outcome:#?}");
    for ((command, pattern), answer) in session.iter().zip(answers) {
        assert!(Regex::new(pattern).unwrap().is_match(answer), "`{command}` printed:\n{answer}\n{}", outcome.stderr);
    }
}

const SESSION: &[(&str, &str)] = &[
    ("break shapes.sysmel:13", ""),
    ("break shapes.sysmel:27", ""),
    ("run", r"measure \(point=\.\.\., side=Right\) at shapes.sysmel:13"),
    ("print point", r"= \{x = 3, y = 0.5\}"),
    ("step", r"Point>>scaled: \(self=.*, factor=2\) at shapes.sysmel:4"),
    ("backtrace", r"#1 .* measure \(.*side=Right\) at shapes.sysmel:13\n#2 .* main \(\) at shapes.sysmel:33\n"),
    ("finish", r"Value returned is \$\d = 6"),
    ("next", r"^16\s"),
    ("print width", r"= 2.5\n"),
    ("next", r"(?m)^18\s"),
    ("print width", r"= 6\n"),
    ("next", r"^19\s"),
    ("print total", r"= 106\n"),
    ("ptype struct Point", r"Int32 x;\s+Float64 y;"),
    // The collection has moved both objects.
    ("continue", r"keep \(node=.*\) at shapes.sysmel:27"),
    ("print node->weight * 10 + other->weight", r"= 98\n"),
    ("continue", "exited normally"),
];

#[test]
fn gdb_follows_a_built_program() {
    if has(&["gdb"]) {
        debug(&shapes("-g -O0"), &["./shapes"], SESSION);
    }
}

#[test]
fn gdb_follows_a_program_in_memory() {
    if has(&["gdb"]) {
        let project = Project::with(&[("shapes.sysmel", include_str!("shapes.sysmel"))]);
        debug(&project, &[env!("CARGO_BIN_EXE_smelt"), "run", "shapes.sysmel", "-g", "-O0"], SESSION);
    }
}

#[test]
fn addresses_have_names_and_lines() {
    if has(&["addr2line", "nm", "llvm-dwarfdump"]) {
        let project = shapes("-g -O0");
        let locate = "addr2line -fse shapes $(nm shapes | grep 'Point>>scaled:' | cut -d' ' -f1)";
        project.shell(locate).prints("Point>>scaled:\nshapes.sysmel:4\n");
        project.shell("timeout 60 llvm-dwarfdump --verify --quiet shapes").prints("");
    }
}

#[test]
fn optimised_code_unwinds_without_debug_information() {
    let source = "public externC function backtrace(frames: UInt64 pointer, room: Int32) => Int32.
        neverInline function depth(n: Int32) => Int32 := if: n = 0 then: backtrace(UInt64 allocate: 99, 99) else: {
            let below := depth(n - 1).
            print(n).
            below
        }.
        public function main() => Int32 := { printLine(\" \", depth(7) - depth(2)). 0 }.";
    let project = Project::with(&[("a.sysmel", source)]);
    project.smelt("build a.sysmel --backend native").prints("");
    project.shell("./a | tr -d ' '").prints("1234567125\n");
}

#[test]
fn perf_names_the_hot_function() {
    let source = "neverInline function spin(n: UInt64) => UInt64 := {
            let x mutable := n.
            0 until: n do: {:i | x := x * x + i}.
            x
        }.
        public function main() => Int32 := { printLine(spin(100_000_000)). 0 }.";
    let project = Project::with(&[("a.sysmel", source)]);
    let record = "perf record -q -N -e cpu-clock:u";
    if !has(&["perf"]) || project.shell(&format!("{record} true")).status != Some(0) {
        return common::skip("perf", "cannot record here");
    }
    project.smelt("build a.sysmel --backend native").prints("");
    for program in ["./a", concat!(env!("CARGO_BIN_EXE_smelt"), " run a.sysmel")] {
        let script = format!("{record} sh -c 'echo $$ > pid; exec {program}' && perf report --stdio --sort symbol");
        let outcome = project.shell(&format!("{script}; rm -f /tmp/perf-$(cat pid).map"));
        assert!(outcome.stdout.contains("[.] spin"), "{program}: {outcome:#?}");
    }
}
