//! A build that goes wrong leaves what was there, and says why.

use crate::project::Project;
use std::thread;

const MANAGED: &str = "function main() := printLine(OrderedCollection new add: 7; yourself).";
const OUTPUT: &str = "OrderedCollection(7)\n";
const SMELT: &str = env!("CARGO_BIN_EXE_smelt");

#[test]
fn a_full_disk() {
    let project = Project::with(&[("a.sysmel", MANAGED), ("out", "earlier"), ("ugly.sysmel", &"1   .\n".repeat(999))]);
    project.smelt("build a.sysmel --emit c").prints("");
    let (folder, c) = (project.list("a-c"), project.read("a-c/program.c"));
    project.write("a.sysmel", MANAGED.replace('7', "8"));
    // Past this limit a write fails as it does on a full disk.
    let cramped = |line: &str| project.shell(&format!("trap '' XFSZ; ulimit -f 1; exec '{SMELT}' {line}"));
    for line in
        ["build a.sysmel -o out", "build a.sysmel --emit asm -o out", "build a.sysmel --emit c", "fmt ugly.sysmel"]
    {
        cramped(line).fails(1, "cannot write");
    }
    project.smelt("build a.sysmel --emit asm -o /dev/full").fails(1, "No space left on device");
    project.shell(&format!("'{SMELT}' dump cast a.sysmel > /dev/full")).fails(1, "No space left on device");
    assert_eq!((project.read("out"), project.read("ugly.sysmel").len()), (b"earlier".into(), 6 * 999));
    assert!((project.list("a-c"), project.read("a-c/program.c")) == (folder, c));
    assert_eq!(project.list("."), ["a-c", "a.sysmel", "out", "ugly.sysmel"]);
}

#[test]
fn a_compiler_that_crashes_and_a_build_that_is_killed() {
    let project = Project::with(&[("a.sysmel", MANAGED), ("out", "earlier"), ("temporary/x", "")]);
    let half_written = "for last; do :; done; echo half > \"$last\"";
    project.write_script("cc", &format!("{half_written}; kill -$SIGNAL ${{VICTIM:-$$}}"));
    let build = format!("TMPDIR=temporary SMELT_CACHE_DIR=cache exec '{SMELT}' build a.sysmel -O0 -o out --cc ./cc");
    project.shell(&format!("SIGNAL=SEGV {build}")).fails(1, "SIGSEGV");
    assert_eq!(project.list("temporary"), ["x"]);
    assert_eq!(project.shell(&format!("SIGNAL=KILL VICTIM=$$ {build}")).status, None);
    assert_eq!(project.read("out"), b"earlier");
    assert!(!project.path("cache").exists());
}

#[test]
fn a_damaged_cache_and_builds_at_once() {
    let project = Project::with(&[("a.sysmel", MANAGED)]);
    let build =
        |rest: &str| project.smelt(&format!("SMELT_CACHE_DIR=cache CFLAGS=-O0 build a.sysmel {rest}")).prints("");
    build("--backend native");
    let sound = project.read("a");
    for (index, name) in project.list("cache").iter().map(|name| format!("cache/{name}")).enumerate() {
        let mut bytes = project.read(&name);
        match index % 3 {
            0 => bytes.truncate(100),
            1 => bytes[70] ^= 1,
            _ => bytes.clear(),
        }
        project.write(&name, bytes);
    }
    thread::scope(|scope| {
        for rest in ["--backend native", "--emit c"].repeat(2) {
            scope.spawn(|| build(rest));
        }
    });
    assert!(project.read("a") == sound);
    project.shell("./a && cc a-c/*.c -lm && ./a.out").prints(&OUTPUT.repeat(2));
}

#[test]
fn no_output_replaces_what_was_read() {
    let program = r#"let text := File read: "data". public externC function size() => Int32 := text size asInt32."#;
    let project = Project::with(&[("a.sysmel", program), ("data", "kept")]);
    for outputs in ["-o data", "--header data", "--depfile ./data"] {
        project.smelt(&format!("build a.sysmel --emit obj {outputs}")).fails(1, "would replace the source file");
    }
    project.smelt("build a.sysmel --emit obj -o x --header ./x").fails(1, "is named for two outputs");
    project.smelt("test a.sysmel --junit a.sysmel").fails(1, "would replace the source file");
    assert_eq!((project.read("data"), project.read("a.sysmel")), (b"kept".into(), program.into()));
}

#[test]
fn checking_and_formatting_reach_nothing() {
    let attempts = [
        r#"File write: "x" to: "made"."#,
        r#"externC function system(line: Char8 const pointer) => Int32. system("touch made")."#,
        r#"externC function fopen(a: Char8 const pointer, b: Char8 const pointer) => Void pointer. fopen("made", "w")."#,
        r#"externC function creat(a: Char8 const pointer, b: Int32) => Int32. (Code lift: {:: Int32 | creat("made", 0)}) compile()."#,
        r#"function f() => Int32 c: "creat(\"made\", 0)". f()."#,
        r#"Database open: "made"."#,
        r#"(1234u64 reinterpretCastTo: (() => Void) pointer)()."#,
    ];
    for attempt in attempts {
        let project = Project::with(&[("a.sysmel", attempt)]);
        let outcome = project.smelt("check a.sysmel");
        let reasons = ["change no file", "the evaluator cannot", "leads to no function"];
        assert!(reasons.iter().any(|reason| outcome.stderr.contains(reason)), "{attempt}: {outcome:?}");
        project.smelt("fmt a.sysmel").prints("");
        assert_eq!(project.list("."), ["a.sysmel"]);
    }
}
