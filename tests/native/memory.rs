//! `smelt run`, which loads the code into its own process.

use crate::project::Project;
use crate::{HELLO, common};
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

fn with_main(declarations: &str, body: &str) -> Project {
    Project::with(&[("a.sysmel", &format!("{declarations}\npublic function main() => Int32 := {{ {body}. 0 }}."))])
}

#[test]
fn it_needs_no_tool_and_writes_no_file() {
    let project = with_main("", "printLine((1, 2) collect: {:each | each asFloat64 sin asInt32})");
    project.smelt("PATH=. CC=absent SMELT_CACHE_DIR=cache TMPDIR=absent run a.sysmel").prints("Array(0, 0)\n");
    assert_eq!(project.list("."), ["a.sysmel"]);
}

#[test]
fn no_page_is_writable_and_executable() {
    let outcome = with_main("", r#"print(File read: "/proc/self/maps")"#).smelt("run a.sysmel");
    let is_loaded_code = |line: &str| line.contains(" r-xp ") && line.trim_end().ends_with(" 0");
    assert!(outcome.stdout.lines().any(is_loaded_code) && !outcome.stdout.contains("wxp "), "{outcome:#?}");
}

#[test]
fn the_collector_can_be_stressed() {
    let body = "let weak := WeakReference on: Object new. printLine((1, 2, 3) printString size > 0, weak value isNil)";
    let project = with_main("", body);
    project.smelt("run a.sysmel -O0").prints("truefalse\n");
    project.smelt("SMELT_GC_STRESS=1 run a.sysmel -O0").prints("truetrue\n");
}

#[test]
fn a_fault_is_a_message_and_status_1() {
    let declarations = "public externC function raise(signal: Int32) => Int32.
        function down(n: Int32) => Int32 := down(n + 1) + 1.";
    for (body, flags, message) in [
        ("printLine((8sz reinterpretCastTo: Int32 pointer)[0])", "", "ended by signal: 11 (SIGSEGV)"),
        ("printLine(down(0))", "", "error: stack overflow"),
        ("printLine(down(0))", "--no-stack-guard -O0", "ended by signal: 11 (SIGSEGV)"),
        ("raise(8)", "", "ended by signal: 8 (SIGFPE)"),
        ("raise(15)", "", "ended by signal: 15 (SIGTERM)"),
    ] {
        with_main(declarations, body).smelt(&format!("run a.sysmel {flags}")).fails(1, message);
    }
}

#[test]
fn another_process_can_still_end_it_by_a_signal() {
    let declarations = "public externC function pause() => Int32.";
    let project = with_main(declarations, r#"printError("waiting"). pause()"#);
    let mut child = project.command("run a.sysmel").stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stderr.take().unwrap()).read_line(&mut String::new()).unwrap();
    project.shell(&format!("kill -TERM {}", child.id())).prints("");
    assert_eq!(child.wait().unwrap().signal(), Some(15));
}

#[test]
fn main_reads_on_where_top_level_code_stopped() {
    let project = with_main("printLine(readLine()).", "printLine(readLine()). printLine(File stdin upToEnd size)");
    let input = format!("first\nsecond\n{}", "x".repeat(200_000));
    for backend in ["native", "c"] {
        let mut command = project.command(&format!("run a.sysmel -O0 --backend {backend}"));
        common::run(&mut command, input.as_bytes()).prints("first\nsecond\n200000\n");
    }
}

#[test]
fn it_finds_what_only_a_linker_would() {
    let declarations = r#"public externC function atexit(hook: (() => Void) pointer) => Int32.
        public externC function cbrt(x: Float64) => Float64.
        public externC global optind mutable => Int32.
        function last() => Void := printLine("last")."#;
    let project = with_main(declarations, r#"atexit(last address). printLine(cbrt(8.0), " ", optind)"#);
    // Two linker scripts and an empty archive.
    project.smelt("run a.sysmel -lm -lc -lpthread").prints("2 1\nlast\n");
}

#[test]
fn each_thread_has_its_own_thread_locals() {
    let declarations = "public externC function pthread_create(thread: UInt64 pointer, options: Void pointer,
            start: ((Void pointer) => Void pointer) pointer, argument: Void pointer) => Int32.
        public externC function pthread_join(thread: UInt64, result: Void pointer) => Int32.
        threadLocal count mutable => Int32 := 5.
        function work(unused: Void pointer) => Void pointer := { count := count + 1. printLine(count). nil }.";
    let body = "let thread mutable => UInt64 := 0. count := 70.
        pthread_create(thread address, nil, work address, nil). pthread_join(thread, nil). work(nil)";
    with_main(declarations, body).smelt("run a.sysmel").prints("6\n71\n");
}

#[test]
fn libraries_are_found_as_a_linker_finds_them() {
    let declarations = "public externC function answer() => Int32.\npublic externC global base mutable => Int32.";
    let project = with_main(declarations, "base := base + 1. printLine(answer())");
    project.write("lib/answer.c", "extern int base; int answer(void) { return base + 1; }\n");
    project.write("lib/base.c", "int base = 40;\n");
    project.write("lib/libscript.so", "/* -lnot libnot.so */ INPUT(libanswer.so, -lbase -lscript)\n");
    project.write("lib/libjunk.so", "junk");
    let build = "cc -shared -fPIC answer.c -o libanswer.so && cc -shared -fPIC base.c -o libbase.so.2";
    project.shell(&format!("cd lib && {build} && cc -c base.c && ar crs libstatic.a base.o")).prints("");
    project.smelt("run a.sysmel -Llib -lanswer -lbase").prints("42\n");
    project.smelt("run a.sysmel -Llib -lscript").prints("42\n");
    for (flags, message) in [
        ("", "cannot find `answer` in any library\n --> a.sysmel:1:"),
        ("-Llib -lbase", "name it with `-l`"),
        ("-lanswer", "cannot find the library `answer`"),
        ("-Llib -lanswer", "undefined symbol: base"),
        ("-Llib -lstatic", "lib/libstatic.a`, which is a static library"),
        ("-Llib -ljunk", "cannot load `./lib/libjunk.so`"),
    ] {
        project.smelt(&format!("run a.sysmel {flags}")).fails(1, message);
    }
}

#[test]
fn every_named_library_comes_before_libc() {
    let project = with_main("public externC function rand() => Int32.", "printLine(rand())");
    project.write("first.c", "#include <stdio.h>\nvoid greet(void) { puts(\"libc is needed\"); }\n");
    project.write("second.c", "int rand(void) { return 4; }\n");
    project.shell("cc -shared -fPIC first.c -o libfirst.so && cc -shared -fPIC second.c -o libsecond.so").prints("");
    project.smelt("run a.sysmel -L. -lfirst -lsecond").prints("4\n");
}

#[test]
fn what_it_cannot_do_points_to_c() {
    let project = Project::with(&[("a.sysmel", HELLO)]);
    for command in ["run --backend native", "build --backend native", "build --emit asm", "dump mir"] {
        let outcome = project.smelt(&format!("{command} a.sysmel --target riscv64-linux-gnu"));
        outcome.fails(1, "riscv64-linux-gnu");
        outcome.fails(1, "`--backend c`");
    }
    for target in [
        "x86_64-pc-windows-cygnus",
        "x86_64-pc-cygwin",
        "x86_64-unknown-uefi",
        "x86_64-linux-gnux32",
        "aarch64-apple-ios",
    ] {
        project.smelt(&format!("build --emit asm a.sysmel --target {target}")).fails(1, "has no code for");
    }
}
