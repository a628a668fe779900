//! What `smelt build --backend native` writes.

use crate::project::Project;
use crate::{HELLO, has};

/// It has data in every section, and exports that it uses itself.
const LIBRARY: &str = r#"
public externC function puts(text: Char8 const pointer) => Int32.
public externC global calls mutable => Int32 := 40.
global Greeting mutable => Char8 const pointer := "say \"hi\"".
threadLocal seven mutable => Int32 := 7.
threadLocal zero mutable => Int32 := 0.
public externC function next() => Int32 := { calls := calls + 1. zero := zero + seven. seven := 1. calls + zero }.
class Link definition: { public field size => Int32. }.
global Last mutable => Link := Link new size: 3; yourself.
public externC function grow(n: Int32) => Int32 := {
    puts(Greeting).
    next().
    Last := Link new size: Last size + n; yourself.
    Last size
}."#;
const CALLER: &str = r#"#include <stdio.h>
extern int calls, next(void), grow(int);
int main(void) { int size = grow(30), sum = next(); printf("%d %d %d\n", size, sum, calls); return 0; }
"#;
const CALLED: &str = "say \"hi\"\n33 50 42\n";

const TARGETS: [&str; 5] =
    ["x86_64-linux-gnu", "aarch64-linux-gnu", "x86_64-w64-mingw32", "x86_64-apple-darwin", "aarch64-apple-darwin"];

#[test]
fn c_links_with_each_kind_of_library() {
    let project = Project::with(&[("a.sysmel", LIBRARY), ("caller.c", CALLER)]);
    for (flags, link) in [
        ("c --emit sharedlib", "-L. -la"),
        ("native --emit obj", "a.o"),
        ("native --emit staticlib", "liba.a"),
        ("native --emit sharedlib", "-L. -la"),
    ] {
        project.smelt(&format!("build a.sysmel --backend {flags}")).prints("");
        project.shell(&format!("cc caller.c {link} -lm && LD_LIBRARY_PATH=. ./a.out")).prints(CALLED);
    }
    project
        .shell("readelf -lW liba.so | grep STACK | grep -c 'RW '; readelf -d liba.so | grep TEXTREL; true")
        .prints("1\n");
}

#[test]
fn a_library_keeps_its_own_functions_in_its_data() {
    let source = "public externC function own() => Int32 := 1.
        public externC global hook mutable => (() => Int32) pointer := own address.
        public externC function agrees() => Boolean := hook = own address.";
    let caller = "int own(void) { return 2; } _Bool agrees(void); int main(void) { return !agrees(); }\n";
    let project = Project::with(&[("a.sysmel", source), ("caller.c", caller)]);
    project.smelt("build a.sysmel --backend native --emit obj").prints("");
    project.shell("cc -shared a.o -o liba.so && cc caller.c ./liba.so && ./a.out").prints("");
}

#[test]
fn clang_gets_what_it_counts_on() {
    let source = "public externC global before mutable => UInt8 := 0.
        public externC global first mutable => Int32[8] := Int32[8] new.
        public externC global between mutable => UInt8 := 0.
        public externC global second mutable => Int32[8] := Int32[8] new.
        public externC global after mutable => UInt8 := 0.
        externC function is_same(byte: Char8) => Boolean.
        externC function add() => Void.
        public function main() => Int32 := {
            second[7] := 21. first := second. add().
            printLine(first[7], \" \", is_same(200 asChar8)).
            0
        }.";
    let other = "extern int first[8], second[8];
        _Bool is_same(char byte) { return (int)byte + second[0] == (char)200; }
        void add(void) { for (int i = 0; i < 8; i++) first[i] += second[i]; }";
    let project = Project::with(&[("a.sysmel", source), ("other.c", other)]);
    for backend in ["native", "c --cc clang"].iter().filter(|_| has(&["clang"])) {
        project.shell("clang -O2 -c other.c").prints("");
        project.smelt(&format!("build a.sysmel -L. -l:other.o --backend {backend}")).prints("");
        project.shell("./a").prints("42 true\n");
    }
}

#[test]
fn macos_extends_a_char_by_its_sign() {
    let source = "externC function take(byte: Char8) => Void.
        public externC function pass(byte: Char8) => Void := take(byte).
        public externC function first(text: Char8 pointer) => Char8 := text[0].";
    let project = Project::with(&[("a.sysmel", source)]);
    for (target, count) in [("aarch64-apple-darwin", 2), ("aarch64-linux-gnu", 0)] {
        let code = project.smelt(&format!("dump asm a.sysmel --target {target}")).stdout;
        assert!(code.contains("take") && code.matches("sxtb").chain(code.matches("ldrsb")).count() == count, "{code}");
    }
}

#[test]
fn windows_prologues_are_described_as_an_assembler_describes_them() {
    let function = |size| {
        format!(
            "public externC function room{size}(x: Float64) => Float64 := {{
                let bytes mutable := UInt8[{size}] new. use(bytes[0] address). use(nil). x
            }}.\n"
        )
    };
    let functions = [8, 200, 600_000, 2_000_000].map(function).concat();
    let project =
        Project::with(&[("a.sysmel", &format!("externC function use(bytes: UInt8 pointer) => Void.\n{functions}"))]);
    if has(&["x86_64-w64-mingw32-as", "llvm-objdump"]) {
        project.smelt("build a.sysmel --emit asm --target x86_64-w64-mingw32").prints("");
        project.smelt("PATH=. build a.sysmel --backend native --emit obj --target x86_64-w64-mingw32").prints("");
        project.shell("x86_64-w64-mingw32-as a.s -o text.o").prints("");
        let [direct, assembled] =
            ["a.o", "text.o"].map(|file| project.shell(&format!("llvm-objdump -u {file} | grep -o 'UOP_.*'")).stdout);
        assert!(
            ["AllocSmall", "AllocLarge", "SaveXMM128 ", "SaveXMM128Big"].iter().all(|it| direct.contains(it)),
            "{direct}"
        );
        assert_eq!(direct, assembled);
    }
}

#[test]
fn aarch64_marks_its_data_as_an_assembler_does() {
    let source = "public externC function first(x: Float64) => Float64 := x * 0.1.
        public externC function second(x: Float64) => Float64 := x + x.
        public externC function third(x: Float32) => Float32 := x * 0.3.";
    let project = Project::with(&[("a.sysmel", source)]);
    if has(&["llvm-mc", "llvm-objdump"]) {
        project.smelt("build a.sysmel --emit asm --target aarch64-linux-gnu").prints("");
        project.smelt("build a.sysmel --backend native --emit obj --target aarch64-linux-gnu").prints("");
        project.shell("llvm-mc -triple aarch64-linux-gnu -filetype obj a.s -o text.o").prints("");
        let [direct, assembled] = ["a.o", "text.o"]
            .map(|file| project.shell(&format!("llvm-objdump -t {file} | grep -o '^[0-9a-f]* .*[$][xd]'")).stdout);
        assert_eq!(direct.lines().count(), 4, "{direct}");
        assert!(direct.lines().all(|symbol| assembled.contains(symbol)), "{direct}{assembled}");
    }
}

#[test]
fn assembly_links_with_the_runtime_of_a_folder_of_c() {
    let project = Project::with(&[("a.sysmel", LIBRARY), ("caller.c", CALLER)]);
    project.smelt("PATH=. build a.sysmel --emit asm -g").prints("");
    project.smelt("build a.sysmel --emit c").prints("");
    project.shell("cc -c -fPIC a-c/smelt_*.c && cc caller.c a.s smelt_*.o -lm && ./a.out").prints(CALLED);
    project.shell("cc -shared a.s smelt_*.o -o liba.so && cc caller.c ./liba.so -lm && ./a.out").prints(CALLED);
}

#[test]
fn assembly_and_objects_define_the_same_symbols_on_every_target() {
    let project = Project::with(&[("a.sysmel", LIBRARY)]);
    for target in TARGETS.iter().filter(|_| has(&["llvm-mc", "llvm-nm", "llvm-dwarfdump"])) {
        project.smelt(&format!("build a.sysmel -g -O0 --emit asm --target {target}")).prints("");
        let bare =
            project.smelt(&format!("PATH=. build a.sysmel -g -O0 --backend native --emit obj --target {target}"));
        bare.fails(0, "lacks Smelt's runtime");
        project.shell(&format!("llvm-mc -triple {target} -filetype obj a.s -o text.o")).prints("");
        let [direct, assembled] = ["a.o", "text.o"].map(|file| {
            let is_own = |name: &&str| !["$", ".", "ltmp", "smelt.", "_GLOBAL_"].iter().any(|it| name.starts_with(it));
            project.shell(&format!("llvm-nm -j {file}")).stdout.split_inclusive('\n').filter(is_own).collect::<String>()
        });
        assert!(direct.contains("grow\n"), "{target}: {direct}");
        assert_eq!(direct, assembled, "{target}");
        project.shell("timeout 60 llvm-dwarfdump --verify --quiet a.o").prints("");
    }
}

#[test]
fn assembly_may_name_things_as_registers_are_named() {
    let source = "global sp mutable := 1i32. threadLocal d0 mutable := 2i32.
        neverInline function lsl() => Int32 := sp + d0.
        neverInline function sxtw() => Int32 := lsl().
        public externC function x1() => Int32.
        public externC function rax() => Int32 := sxtw() + x1().";
    let project = Project::with(&[("a.sysmel", source)]);
    for target in ["x86_64-linux-gnu", "aarch64-linux-gnu"].iter().filter(|_| has(&["llvm-mc"])) {
        project.smelt(&format!("build a.sysmel -O0 --emit asm --target {target}")).prints("");
        project.shell(&format!("llvm-mc -triple {target} -filetype obj a.s -o a.o")).prints("");
    }
}

#[test]
fn aarch64_marks_data_among_code_as_an_assembler_does() {
    let source = "public externC function third(x: Float64) => Float64 := x * 0.333.
        public externC function next(n: Int32) => Int32 := n + 1.";
    let project = Project::with(&[("a.sysmel", source)]);
    if has(&["llvm-mc", "llvm-nm"]) {
        project.smelt("build a.sysmel --emit asm --target aarch64-linux-gnu").prints("");
        project.smelt("PATH=. build a.sysmel --backend native --emit obj --target aarch64-linux-gnu").prints("");
        project.shell("llvm-mc -triple aarch64-linux-gnu -filetype obj a.s -o text.o").prints("");
        let [direct, assembled] = ["a.o", "text.o"]
            .map(|file| project.shell(&format!("llvm-nm -n --special-syms {file} | grep -o '.* t [$][dx]'")).stdout);
        assert!(direct.contains("$d"), "{direct}");
        assert_eq!(direct, assembled);
    }
}

#[test]
fn data_cannot_point_at_a_thread_local() {
    let source = "threadLocal count mutable => Int32 := 5.
        public externC global place mutable => Int32 pointer := count address.";
    let outcome = Project::with(&[("a.sysmel", source)]).smelt("build a.sysmel --backend native --emit obj");
    outcome.fails(1, "a thread-local variable that was made at compile time\n --> a.sysmel:2:");
}

#[test]
fn an_object_needs_no_c_compiler() {
    let plain = "public externC function twice(n: Int32) => Int32 := n + n.";
    let caller = "int twice(int); int main(void) { return twice(21) != 42; }\n";
    let project = Project::with(&[("plain.sysmel", plain), ("hello.sysmel", HELLO), ("caller.c", caller)]);
    project.smelt("PATH=. build plain.sysmel --backend native --emit obj").prints("");
    project.shell("cc caller.c plain.o && ./a.out").prints("");

    project.smelt("PATH=. build hello.sysmel --backend native --emit obj").fails(0, "smelt_os.c, smelt_stack.c");
    project.smelt("build hello.sysmel --emit c").prints("");
    project.shell("cc hello.o hello-c/smelt_*.c && ./a.out").prints("hello\n");
    project.smelt("build hello.sysmel --backend native --emit obj").prints("");
    project.shell("cc hello.o && ./a.out").prints("hello\n");

    project.smelt("PATH=. build hello.sysmel --backend native").fails(1, "cannot find a C compiler");
    project.smelt("build hello.sysmel --backend native --emit obj --target arm64-apple-darwin").fails(0, "lacks");
}

#[test]
fn outputs_are_the_same_from_any_directory() {
    let [here, there] = [(); 2].map(|()| Project::with(&[("a.sysmel", LIBRARY), ("hello.sysmel", HELLO)]));
    let far = here.path("a.sysmel").display().to_string();
    for (near, far) in [("a.sysmel --emit obj", &*format!("{far} --emit obj")), ("a.sysmel -g", "a.sysmel -g")] {
        here.smelt(&format!("build --backend native -o out hello.sysmel {near}")).prints("");
        there.smelt(&format!("build --backend native -o out hello.sysmel {far}")).prints("");
        assert!(here.read("out") == there.read("out"), "{near}");
    }
}
