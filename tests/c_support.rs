//! What a compiled program's support code promises to C, to a debugger and to the shell.

#![cfg(target_os = "linux")]

mod common;
#[path = "common/project.rs"]
mod project;

use project::Project;

const DIVIDES: &str =
    "public externC function quotient(a: Int32, b: Int32) => Int32 := {\n    printLine(a).\n    a / b\n}.\n";
const ENDLESS: &str = "function up(n: Int32) => Int32 := up(n + 1) + 1. public function main() => Int32 := up(0).";

/// A folder in which `smelt build` has run on this source, with these flags.
fn built(source: &str, flags: &str) -> Project {
    let project = Project::with(&[("app.sysmel", source)]);
    project.smelt(&format!("build app.sysmel {flags}")).prints("");
    project
}

#[test]
fn c_may_replace_the_hook_for_failed_checks() {
    let project = built(DIVIDES, "--emit obj");
    let caller = r#"#include <stdio.h>
        #include <stdlib.h>
        int quotient(int, int);
        void smelt_fail(const char *position, const char *message) { printf("%s, %s\n", message, position); exit(3); }
        int main(void) { return quotient(7, 0); }"#;
    project.write("caller.c", caller);
    let outcome = project.shell("cc caller.c app.o && ./a.out");
    assert_eq!(outcome.status, Some(3), "{outcome:?}");
    assert!(outcome.stdout.starts_with("7\ndivision by zero, app.sysmel:3:"), "{outcome:?}");
}

#[test]
fn tcc_is_refused_a_struct_that_it_would_misread() {
    let source = |alignment: u32| {
        format!(
            "struct Line definition: {{ public field first => Int64. public field last => Int64 aligned: {alignment} }}.
            neverInline function lastOf(line: Line) => Int64 := line last.
            public function main() => Void := printLine(lastOf(Line new last: 7; yourself))."
        )
    };
    built(&source(32), "-O0").shell("./app").prints("7\n");
    if common::is_installed("tcc") {
        built(&source(16), "-O0 --cc tcc").shell("./app").prints("7\n");
        let refused = Project::with(&[("app.sysmel", &source(32))]).smelt("build app.sysmel -O0 --cc tcc");
        assert!(refused.status == Some(1) && refused.stderr.contains("tcc cannot pass Line by value"), "{refused:?}");
    }
}

#[test]
fn gcc_is_silent_on_a_volatile_copy_of_padding() {
    let source = "struct Padded definition: { public field real => Float64. public field small => Int8 }.
        struct Port definition: { public field first => Padded volatile. public field second => Padded }.
        global count mutable := 0u64.
        neverInline function next() => UInt64 := { count := count + 1. count }.
        function padded(n: UInt64) => Padded := {
            let it mutable := Padded new. it real: (n + next()) asFloat64. it small: (n + next()) asInt8. it
        }.
        neverInline function port(n: UInt64) => Port := { let it mutable := Port new. it first: padded(n + next()). it }.
        public function main() => Void := printLine(port(next()) first small, padded(1) small, port(3) second small).";
    built(source, "-O2 --emit c -o out").shell("cc -O3 -Wall -Werror out/*.c -lm && ./a.out").prints("770\n");
}

#[test]
fn line_directives_give_each_statement_its_source_line() {
    let project = built(DIVIDES, "-g --emit c -o out");
    let marked = "sed -i 's/return div_i32(a, b);/return absent;/' out/program.c && cc -c out/program.c";
    assert!(project.shell(marked).stderr.contains("app.sysmel:3:"));
}

#[test]
fn lost_output_has_its_own_reason() {
    let source =
        r#"public function main() => Void := { printLine(1i32). printError(2i32). File isReadable: "absent" }."#;
    let outcome = built(source, "-O0").shell("./app > /dev/full");
    assert!(outcome.stderr.contains("cannot write to standard output: No space left"), "{outcome:?}");
}

#[test]
fn lost_output_is_a_failure() {
    for ending in ["0", "exit(0)"] {
        let project = built(&format!("public function main() => Int32 := {{ printLine(1i32). {ending} }}."), "-O0");
        let outcome = project.shell("./app > /dev/full");
        assert_eq!(outcome.status, Some(1), "{outcome:?}");
        assert!(outcome.stderr.contains("cannot write to standard output"), "{outcome:?}");
    }
}

#[test]
fn a_flag_leaves_out_all_of_the_stack_guard() {
    for (flags, is_guarded) in [("--emit c -o out", true), ("--emit c -o out --no-stack-guard", false)] {
        let out = built(ENDLESS, flags);
        let program = out.text("out/program.c");
        assert_eq!(out.path("out/smelt_stack.c").exists(), is_guarded);
        assert_eq!(program.contains("SMELT_KEEP_FRAME"), is_guarded, "{program}");
    }
}

#[test]
fn an_endless_loop_with_no_effects_stays() {
    let source = "function main(a: Array) => Int32 := {
        let odd mutable := a size asUInt32 | 1. while: odd ~= 0 do: (odd := odd + 2). 0 }.";
    for compiler in ["clang", "g++"].into_iter().filter(|name| common::is_installed(name)) {
        let outcome = built(source, &format!("--cc {compiler}")).shell("timeout 0.3 ./app");
        assert_eq!(outcome.status, Some(124), "{compiler}: {outcome:?}");
    }
}
