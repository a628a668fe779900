//! The command line: what each command writes, what it leaves alone, and how it fails.

#![cfg(target_os = "linux")]

mod common;
#[path = "common/project.rs"]
mod project;

use project::Project;
use regex::Regex;
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::thread;

const HELLO: &str = r#"public function main() => Int32 := { printLine("hello"). 0 }."#;
const MANAGED: &str = r#"public function main() => Int32 := { printLine(OrderedCollection new add: 7; yourself). 0 }."#;
const MANAGED_OUTPUT: &str = "OrderedCollection(7)\n";
const PLAIN_EXPORT: &str = "public externC function twice(n: Int32) => Int32 := n * 2.";
const MANAGED_EXPORT: &str =
    "public externC function digits(n: Int32) => Int32 := n asInteger factorial printString size asInt32.";
const CALLER: &str = r#"#include <stdio.h>
int twice(int), digits(int);
int main(void) { printf("%d %d\n", twice(21), digits(30)); return 0; }
"#;

impl Project {
    fn take_compilations(&self) -> Vec<String> {
        let log = self.text("cc.log");
        self.write("cc.log", "");
        log.lines().filter(|line| line.contains(" -c ")).map(String::from).collect()
    }
}

#[test]
fn run_passes_on_arguments_and_status_after_what_top_level_code_prints() {
    let main = r#"public function main(words: Array) => Int32 := { printLine(greeting, words last). 3 }."#;
    let project = Project::with(&[
        ("first.sysmel", r#"printLine("top"). public global greeting := "hi "."#),
        ("main.sysmel", main),
    ]);
    for backend in ["", "-O0", "--backend c -O0", "--backend eval"] {
        let outcome = project.smelt(&format!("run first.sysmel main.sysmel {backend} -- -x '--a b'"));
        assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(3), "top\nhi --a b\n", ""));
    }
    project.smelt("run first.sysmel word").fails(1, "arguments for the program follow `--`");
    project.smelt("run first.sysmel --cc absent").prints("top\n");
    assert_eq!(project.list("."), ["first.sysmel", "main.sysmel"]);
}

#[test]
fn hello_world_is_small() {
    let project = Project::with(&[("hello.sysmel", HELLO)]);
    project.smelt("CFLAGS=-s build hello.sysmel").prints("");
    project.shell("./hello").prints("hello\n");
    assert!(project.read("hello").len() < 50_000);
}

#[test]
fn each_compiler_builds_each_kind_of_product() {
    let project = Project::with(&[
        ("main.sysmel", MANAGED),
        ("plain.sysmel", PLAIN_EXPORT),
        ("both.sysmel", MANAGED_EXPORT),
        ("caller.c", CALLER),
    ]);
    for cc in ["gcc", "clang", "tcc", "g++", "g++ -x c++"] {
        let program = cc.split(' ').next().unwrap();
        if !common::is_installed(program) {
            continue;
        }
        project.smelt(&format!("run main.sysmel --backend c --cc '{cc}'")).prints(MANAGED_OUTPUT);
        let linker = if cc == "tcc" { "tcc" } else { "cc" };
        for (kind, link) in [("obj", "both.o"), ("staticlib", "libboth.a"), ("sharedlib", "-L. -lboth")] {
            project.smelt(&format!("CC='{cc}' build plain.sysmel both.sysmel --emit {kind}")).prints("");
            project.shell(&format!("{linker} caller.c {link} -lm && LD_LIBRARY_PATH=. ./a.out")).prints("42 33\n");
        }
    }
}

#[test]
fn objects_link_with_plain_cc_alone_and_together() {
    let project = Project::with(&[
        ("hello.sysmel", HELLO),
        ("main.sysmel", MANAGED),
        ("plain.sysmel", PLAIN_EXPORT),
        ("managed.sysmel", MANAGED_EXPORT),
        ("caller.c", CALLER),
    ]);
    for name in ["hello", "main", "plain", "managed"] {
        project.smelt(&format!("build {name}.sysmel --emit obj")).prints("");
    }
    project.shell("cc hello.o && ./a.out").prints("hello\n");
    project.shell("cc main.o -lm && ./a.out").prints(MANAGED_OUTPUT);
    project.shell("cc caller.c plain.o managed.o -lm && ./a.out").prints("42 33\n");
}

#[test]
fn a_folder_of_c_needs_nothing_else_and_keeps_what_smelt_did_not_write() {
    let project = Project::with(&[("hello.sysmel", HELLO), ("main.sysmel", MANAGED), ("out/notes.txt", "mine")]);
    project.smelt("build main.sysmel --emit c -o out --cc absent").prints("");
    project.shell("cc out/*.c -lm && ./a.out").prints(MANAGED_OUTPUT);

    project.smelt("build hello.sysmel --emit c -o out").prints("");
    project.smelt("build hello.sysmel --emit c").prints("");
    project.shell("diff -r hello-c out; true").prints("Only in out: notes.txt\n");

    project.write("own/program.c", "mine");
    project.smelt("build hello.sysmel --emit c -o own").fails(1, "`own/program.c`, which Smelt did not write");
    assert_eq!((project.list("own").len(), project.read("own/program.c")), (1, b"mine".into()));
}

#[test]
fn the_header_in_a_folder_of_c_is_named_as_the_folder_is() {
    let project = Project::with(&[("app/main.sysmel", PLAIN_EXPORT)]);
    common::run(project.command("build --emit c").current_dir(project.path("app")), b"").prints("");
    common::run(&mut project.command("build - --emit c"), PLAIN_EXPORT.as_bytes()).prints("");
    assert!(project.path("app/app-c/app.h").is_file() && project.path("main-c/main.h").is_file());
}

#[test]
fn a_dll_knows_its_name_and_nothing_of_where_it_was_made() {
    if !common::is_installed("x86_64-w64-mingw32-gcc") {
        return;
    }
    let caller = "int twice(int);\nint main(void) { return twice(0); }\n";
    let project = Project::with(&[("plain.sysmel", PLAIN_EXPORT), ("caller.c", caller)]);
    for backend in ["c", "native"] {
        let build = format!("build plain.sysmel --emit sharedlib --target x86_64-w64-mingw32 --backend {backend}");
        project.smelt(&build).prints("");
        let first = project.read("plain.dll");
        project.smelt(&build).prints("");
        assert!(project.read("plain.dll") == first, "{backend}");
        let link = "x86_64-w64-mingw32-gcc caller.c -L. -lplain && x86_64-w64-mingw32-objdump -p a.exe";
        assert!(project.shell(link).stdout.contains("DLL Name: plain.dll"), "{backend}");
    }
}

#[test]
fn every_flag_in_the_help_is_in_the_manual() {
    let pages = fs::read_dir("docs").unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    let (manual, project) = (pages.collect::<String>(), Project::with(&[]));
    let names = |pattern: &str, text: &str| -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let commands = names(r"(?m)^  ([a-z]+)  ", &project.smelt("--help").stdout);
    assert!(commands.len() > 10);
    for command in commands.iter().filter(|command| *command != "help") {
        assert!(manual.contains(&format!("smelt {command}")), "{command}");
        for flag in names(r"(?m)^ {2,6}(--[a-z-]+|-[A-Za-gi-z])", &project.smelt(&format!("{command} -h")).stdout) {
            assert!(manual.contains(&format!("`{flag}")) || manual.contains(&format!(" {flag}")), "{command} {flag}");
        }
    }
}

#[test]
fn libraries_are_found_by_the_flags_of_c() {
    let main =
        "public externC function answer() => Int32. public function main() => Int32 := { printLine(answer()). 0 }.";
    let project = Project::with(&[("main.sysmel", main), ("lib/answer.c", "int answer(void) { return 42; }\n")]);
    project.shell("cd lib && cc -c answer.c && ar crs libanswer.a answer.o").prints("");
    project.smelt("run main.sysmel --backend c -Llib -lanswer -I lib").prints("42\n");
    project.smelt("run main.sysmel --backend c").fails(1, "name it with `-l`");
}

#[test]
fn parallel_builds_share_a_cache_that_later_builds_use() {
    let project = Project::with(&[("main.sysmel", MANAGED)]);
    project.write_script("logged-cc", r#"echo "$@" >> cc.log; exec cc "$@""#);
    let build = |rest: &str| {
        project.smelt(&format!("SMELT_CACHE_DIR=cache {rest} main.sysmel --backend c --cc ./logged-cc -O0"))
    };
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| build("build").prints(""));
        }
    });
    project.shell("./main").prints(MANAGED_OUTPUT);
    assert!(project.list("cache").iter().all(|name| name.ends_with(".o")));
    project.take_compilations();

    build("run").prints(MANAGED_OUTPUT);
    assert_eq!(project.take_compilations().len(), 1);
    build("CFLAGS='-O0 -DOTHER' run").prints(MANAGED_OUTPUT);
    let with_other_flags = project.take_compilations();
    assert!(with_other_flags.len() > 1 && with_other_flags.iter().all(|line| line.contains("-DOTHER")));
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let project = Project::with(&[("hello.sysmel", HELLO)]);
    project.smelt("SMELT_CACHE_DIR=hello.sysmel/cache run hello.sysmel --backend c").prints("hello\n");
}

#[test]
fn outputs_are_the_same_from_any_directory() {
    let here = Project::with(&[("main.sysmel", MANAGED), ("plain.sysmel", PLAIN_EXPORT)]);
    let there = Project::with(&[]);
    let [plain, main] = ["plain.sysmel", "main.sysmel"].map(|name| here.path(name).display().to_string());
    for (index, flags) in ["exe", "obj", "staticlib", "sharedlib", "c"].iter().enumerate() {
        here.smelt(&format!("build plain.sysmel main.sysmel --emit {flags} -o out{index}")).prints("");
        there.smelt(&format!("build {plain} {main} --emit {flags} -o out{index}")).prints("");
        here.shell(&format!("diff -r out{index} {}", there.path(&format!("out{index}")).display())).prints("");
    }
    // Debugging information names the sources as they were spelt, but no folder of the build.
    there.write("main.sysmel", MANAGED);
    for project in [&here, &there] {
        project.smelt("build main.sysmel -g").prints("");
    }
    assert!(here.read("main") == there.read("main"));
}

#[test]
fn a_failed_build_leaves_the_earlier_output() {
    let unlinkable = "public externC function nowhere() => Int32. public function main() => Int32 := nowhere().";
    let project = Project::with(&[("a.sysmel", "missing."), ("b.sysmel", unlinkable), ("out", "earlier")]);
    project.smelt("build a.sysmel -o out").fails(1, "a.sysmel:1:1");
    project.smelt("build b.sysmel -o out").fails(1, "nowhere");
    project.smelt("build b.sysmel -o out --cc false").fails(1, "`false` could not compile program.c");
    assert_eq!(project.read("out"), b"earlier");
    assert_eq!(project.list("."), ["a.sysmel", "b.sysmel", "out"]);
}

#[test]
fn no_output_replaces_a_source_or_a_folder() {
    let project = Project::with(&[("hello", HELLO), ("main.sysmel", r#"loadSourceNamed: "hello"."#), ("dir/x", "")]);
    symlink("hello", project.path("link")).unwrap();
    for line in
        ["hello", "main.sysmel -o ./main.sysmel", "main.sysmel -o hello", "hello -o link", "hello -o main.sysmel"]
    {
        project.smelt(&format!("build {line}")).fails(1, "would replace the source file");
    }
    project.smelt("build hello -o dir").fails(1, "cannot write `dir`: Is a directory");
    project.smelt("build hello -o absent/out").fails(1, "cannot write `absent/out`: No such file or directory\n");
    assert_eq!(project.read("hello"), HELLO.as_bytes());
}

#[test]
fn an_output_that_is_a_pipe_stays_one() {
    let project = Project::with(&[("plain.sysmel", PLAIN_EXPORT)]);
    project.shell("mkfifo pipe").prints("");
    thread::scope(|scope| {
        scope.spawn(|| project.smelt("build plain.sysmel --emit obj -o pipe").prints(""));
        project.shell("cat pipe > copy && test -p pipe").prints("");
    });
    assert!(project.read("copy").starts_with(b"\x7fELF"));
}

#[test]
fn there_must_be_something_to_build() {
    let project = Project::with(&[("empty.sysmel", ""), ("hello.sysmel", HELLO), ("exit.sysmel", "exit(0).")]);
    project.smelt("build empty.sysmel").fails(1, "an executable needs a `main`");
    project.smelt("build empty.sysmel --emit obj").fails(1, "nothing to build");
    project.smelt("build hello.sysmel --emit sharedlib").fails(1, "nothing to build");
    project.smelt("build exit.sysmel").fails(1, "top-level code called `exit`");
}

#[test]
fn a_missing_compiler_says_what_to_install() {
    let project = Project::with(&[("hello.sysmel", HELLO)]);
    project.smelt("PATH=. build hello.sysmel").fails(1, "apt install gcc libc6-dev");
    project.smelt("CC=absent run hello.sysmel --backend c").fails(1, "cannot find the C compiler `absent`");
    project
        .smelt("PATH=. build hello.sysmel --target m68k-unknown-linux-gnu")
        .fails(1, "apt install gcc-m68k-linux-gnu");
    project.smelt("PATH=. run hello.sysmel --backend eval").prints("hello\n");
}

#[test]
fn wrong_usage_has_status_2() {
    let project = Project::with(&[]);
    for (line, message) in [
        ("", "Usage"),
        ("compile a", "unrecognized subcommand"),
        ("run", "<INPUT>"),
        ("run a --backend jit", "possible values: native, c, eval"),
        ("build a --backend eval", "possible values: c, native"),
        ("build a --backend native --emit c", "`--emit c` needs `--backend c`"),
        ("build a --backend c --emit asm", "`--emit asm` needs `--backend native`"),
        ("build a --emit wav", "possible values: exe"),
        ("build a -O9", "-O <LEVEL>"),
        ("build a --target vax-dec-ultrix", "known processor"),
        ("test a --class A", "neither `--class` nor `-`"),
        ("repl --class A", "takes no `--class`"),
        ("dump bytes a", "possible values: ast"),
    ] {
        project.smelt(line).fails(2, message);
    }
}

#[test]
fn an_unreadable_input_is_named() {
    let project = Project::with(&[("folder/x", "")]);
    project.write("latin.sysmel", b"1.\n\"caf\xe9\".\n");
    for command in ["run", "build", "check", "check --syntax-only", "dump ast"] {
        for (input, reason) in [
            ("absent.sysmel", "No such file"),
            ("folder", "holds no `.sysmel`"),
            ("latin.sysmel", "line 2 is not UTF-8"),
        ] {
            let outcome = project.smelt(&format!("{command} {input}"));
            outcome.fails(1, input);
            outcome.fails(1, reason);
        }
    }
}

#[test]
fn json_has_an_object_for_each_diagnostic() {
    let project = Project::with(&[("a.sysmel", "\u{feff}\"é\" (1.\r\n"), ("b.sysmel", "printLine(1).\nmissing.")]);
    let objects = |line: &str| {
        let outcome = project.smelt(&format!("check --message-format json {line}"));
        assert_eq!(outcome.status, Some(1));
        outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()
    };
    let unclosed = json!({
        "severity": "error", "message": "this `(` is never closed", "help": "end it with `)`", "notes": [],
        "file": "a.sysmel", "line": 1, "column": 5, "end_line": 1, "end_column": 6,
    });
    let found = objects("--syntax-only a.sysmel absent.sysmel");
    assert_eq!((found.len(), &found[0], &found[1]["file"]), (2, &unclosed, &Value::Null));
    assert_eq!(objects("b.sysmel")[0]["line"], 2);
}

#[test]
fn what_a_target_refuses_after_a_pass_is_json_too() {
    let source = "Passes tast add: #idle after: #trace do: {:subject | nil}.
        public externC function half(x: Float64) => Float64 := x / 2.0.";
    let outcome = Project::with(&[("a.sysmel", source)]).smelt("check a.sysmel --target avr --message-format json");
    assert!(outcome.stderr.is_empty() && outcome.stdout.contains("only 32 bits"), "{outcome:#?}");
}

#[test]
fn a_report_is_bounded() {
    let long = "x".repeat(200_000);
    let many: String = (0..500).map(|index| format!("function f{index}() := missing{index}.\n")).collect();
    let project = Project::with(&[("long.sysmel", &format!("\"{long}\". {long}.")), ("many.sysmel", &many)]);
    for (input, message) in [("long.sysmel", "long.sysmel:1:200005"), ("many.sysmel", "missing0")] {
        let outcome = project.smelt(&format!("check {input}"));
        outcome.fails(1, message);
        assert!(outcome.stderr.len() < 50_000 && !outcome.stderr.contains('\x1b'));
    }
}

#[test]
fn flags_raise_the_limits_of_the_evaluator() {
    let source = "function down(n: Int32) => Int32 := if: n = 0 then: 0 else: down(n - 1) + 1. printLine(down(50000)).";
    let project = Project::with(&[("a.sysmel", source)]);
    for limit in ["--max-steps", "--max-depth"] {
        project.smelt(&format!("check a.sysmel {limit} 10000")).fails(1, limit);
        project.smelt(&format!("check a.sysmel {limit} 1000000")).prints("50000\n");
    }
}

#[test]
fn a_signal_is_reported_with_status_1() {
    let source = "public externC function abort() => Void. public function main() => Int32 := { abort(). 0 }.";
    let project = Project::with(&[("a.sysmel", source)]);
    let [native, c] = ["native", "c"].map(|backend| project.smelt(&format!("run a.sysmel --backend {backend}")));
    native.fails(1, "SIGABRT");
    c.fails(1, "SIGABRT");
}

#[test]
fn a_closed_pipe_ends_a_program_quietly() {
    let source = r#"public function main() => Int32 := { while: true do: printLine("y"). 0 }."#;
    let project = Project::with(&[("yes.sysmel", source)]);
    for backend in ["native", "c", "eval"] {
        let mut command = project.command(&format!("run yes.sysmel --backend {backend}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(1), &b""[..]));
    }
}

#[test]
fn only_run_and_build_let_top_level_code_change_files() {
    let project = Project::with(&[
        ("write.sysmel", r#"File write: "new" to: "data"."#),
        ("remove.sysmel", r#"File remove: "data"."#),
        ("data", "old"),
    ]);
    for line in ["check write.sysmel", "check remove.sysmel", "dump expanded write.sysmel"] {
        project.smelt(line).fails(1, "change no file");
    }
    assert_eq!(project.read("data"), b"old");
    project.smelt("run write.sysmel").prints("");
    assert_eq!(project.read("data"), b"new");
}

#[test]
fn a_build_gives_its_timings_and_a_program_its_collections() {
    let program =
        "public function main() => Void := { let kept := Array new: 100. collectGarbage(). printLine(kept size) }.";
    let project = Project::with(&[("a.sysmel", program)]);
    for (backend, stage) in [("c", "writing C"), ("native", "making machine code")] {
        let built = project.smelt(&format!("build a.sysmel --timings --backend {backend}"));
        for row in ["ms  tracing\n", "ms    lower-data\n", stage, "ms  linking\n", "ms  in all\n"] {
            assert!(built.stderr.contains(row), "{built:#?}");
        }
        let ran = project.shell("SMELT_GC_STATS=1 ./a");
        assert!(ran.stderr.starts_with("collections: 1 minor, 1 major\n"), "{ran:#?}");
    }
}
