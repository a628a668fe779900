//! Smelt's libraries inside C programs.

use crate::project::Project;
use crate::{GCC, Need, Test, example};

const CMAKE: Need = ("cmake and make", "command -v cmake && command -v make");
const NATIVE: Need = ("a processor that the native back end knows", "uname -m | grep -E 'x86_64|aarch64|arm64'");

pub const TESTS: &[Test] = &[
    ("the header is C and C++, and agrees with the library", &[GCC], header),
    ("a header that Smelt did not write is kept", &[GCC], foreign_header),
    ("two static libraries share a process", &[GCC], || two_libraries("--emit staticlib", "libone.a libtwo.a")),
    ("two native shared libraries share a process", &[GCC, NATIVE], || {
        two_libraries("--emit sharedlib --backend native", "./libone.so ./libtwo.so")
    }),
    ("two folders of C share a process", &[GCC], || two_libraries("--emit c", "-Ione-c -Itwo-c one-c/*.c two-c/*.c")),
    ("the API's faults are refused", &[], refusals),
    ("a depfile lists all that was read", &[], depfile),
    ("the example builds with CMake", &[GCC, CMAKE], cmake),
];

const STRICT: &str = "-Wall -Wextra -pedantic -Werror";

fn header() {
    let library = r#"
        enum Kind valueType: UInt8; values: #{Flat: 1. Round:}.
        struct Tight packed definition: { field tag => UInt8. field number => UInt32 }.
        struct Hidden.
        struct Shape definition: {
            public field kind => Kind. public field sides => Float64[3] aligned: 16. field tight => Tight. field new => Int8.
        }.
        public externC global shapes_made mutable => Int32 := 4.
        public externC global shapes_limit => UInt64 := 9.
        ## Adds the sides, as in a/*b*/c.
        public externC function perimeter(shape: Shape const pointer, class: Hidden pointer) => Float64
            := shape _ sides[0] + shape _ sides[2].
        public externC function shape_size() => Size := Shape valueSize.
        public externC function visit(f: ((Kind) => Boolean) pointer) => Boolean := f(Kind Round).
        public externC function die() => Never := exit(0).
    "#;
    let caller = r#"
        #include "shapes.h"
        #include "shapes.h"
        #include <stdio.h>
        static bool is_round(Kind kind) { return kind == Kind_Round; }
        int main(void) {
            static Shape shape;
            shape.sides[0] = 1, shape.sides[2] = 2;
            printf("%g %d %d ", perimeter(&shape, NULL), shape_size() == sizeof shape, (int)sizeof(Tight));
            printf("%d %d %d\n", visit(is_round), (int)shapes_made, (int)shapes_limit);
            die();
        }
    "#;
    let project = Project::with(&[("shapes.sysmel", library), ("caller.c", caller)]);
    project.smelt("build --emit staticlib shapes.sysmel").prints("");
    for compiler in ["gcc -std=c99", "g++ -x c++"] {
        project.shell(&format!("{compiler} {STRICT} caller.c -x none libshapes.a && ./a.out")).prints("3 1 5 1 4 9\n");
    }
    project.smelt("build --emit c -O0 shapes.sysmel").prints("");
    project.smelt("build --emit asm --target x86_64-linux-gnu --header native.h shapes.sysmel").prints("");
    assert_eq!(project.read("shapes.h"), project.read("shapes-c/shapes.h"));
    assert!(project.read("native.h").starts_with(b"/* Made by Smelt"));
}

const ANSWER: &str = "public externC function answer() => Int32 := 42.";

fn foreign_header() {
    let project = Project::with(&[("one.sysmel", ANSWER), ("one.h", "mine")]);
    project.smelt("build --emit staticlib one.sysmel").fails(0, "`one.h` was not written by Smelt");
    assert_eq!(project.read("one.h"), b"mine");
}

/// With `LIB` for its name.
const LIBRARY: &str = r#"
    struct Pair definition: { public field left => Int32. public field right => Int32 }.
    let log := OrderedCollection with: "LIB".
    global total mutable := 100i32.
    function letters(text: Char8 const pointer) => Size c: "strlen($text)" header: "<string.h>" := strlen(text).

    public externC function LIB_add(n: Int32) => Pair := {
        log add: n printString.
        total := total + n.
        Pair new left: total; right: log size asInt32; yourself
    }.
    public externC function LIB_divide(a: Int32, b: Int32) => Int32 := {| a / b} ensure: {| print("ensured ")}.
    public externC function LIB_handled() => Int32 := {| LIB_divide(1, 0)} on: ZeroDivide do: {:e | -1i32}.
    public externC function LIB_hold(text: Char8 const pointer) => UIntPointer := {
        let object := (String fromCString: text) -> letters(text).
        object whenCollected: {| print("finalized ")}.
        newHandle(object)
    }.
    public externC function LIB_show(handle: UIntPointer) => Void := { collectGarbage(). print(handleValue(handle) key, " ") }.
    public externC function LIB_call(back: (() => Void) pointer) => Int32 := { back(). 7 }.
"#;

const CALLER: &str = r#"
    #include "one.h"
    #include "two.h"
    #include <stdio.h>
    static const char *said(const char *error) { return error ? error : "ok"; }
    static void inner(void) {
        one_divide(1, 0);
        printf("%s; ", said(one_error()));
        one_stop();
        printf("%s; ", said(one_error()));
    }
    int main(void) {
        int number = one_add(1).left;
        printf("%d %s\n", number, said(one_error()));
        for (int round = 0; round < 2; round++) {
            one_start(), two_start(), one_start();
            one_add(1);
            Pair one = one_add(2), two = two_add(50);
            printf("%d %d %d %d\n", one.left, one.right, two.left, two.right);
            number = one_divide(1, 0);
            printf("%d %s, %s\n", number, said(one_error()), said(two_error()));
            number = one_handled();
            printf("%d %s\n", number, said(one_error()));
            number = one_call(inner);
            printf("%d %s\n", number, said(one_error()));
            uintptr_t first = two_hold("held"), second = two_retain(first);
            two_release(first);
            two_show(second);
            two_show(first);
            printf("%d %d ", two_error() != NULL, (int)two_retain(first));
            one_stop(), two_stop(), two_stop();
            printf("%s\n", said(two_error()));
        }
        return 0;
    }
"#;

fn two_libraries(kind: &str, products: &str) {
    let project = Project::with(&[("caller.c", CALLER)]);
    for name in ["one", "two"] {
        project.write(&format!("{name}.sysmel"), LIBRARY.replace("LIB", name));
        project
            .smelt(&format!("build {kind} -O{} --api {name} {name}.sysmel", if name == "one" { 2 } else { 0 }))
            .prints("");
    }
    // The sanitizer reports any memory that a stop leaves behind.
    project.shell(&format!("gcc -std=c11 {STRICT} -fsanitize=address caller.c {products} -lm")).prints("");
    let round = "103 3 150 2\n\
        ensured 0 one.sysmel:12:75: division by zero, ok\n\
        ensured -1 ok\n\
        ensured one.sysmel:12:75: division by zero; the library cannot stop while one of its functions is running; 7 ok\n\
        held 1 0 finalized ok\n";
    for stress in [0, 1] {
        let outcome = project.shell(&format!("SMELT_GC_STRESS={stress} ./a.out"));
        outcome.prints(&format!("0 the library has not been started\n{round}{round}"));
    }
}

fn refusals() {
    let project = Project::with(&[
        ("one.sysmel", "public externC function one_stop() => Void := void."),
        ("app.sysmel", "public function main() => Void := void."),
    ]);
    project.smelt("build --emit c --api one one.sysmel").fails(1, "`one_stop` is a function of the library's API");
    project.smelt("build --emit c --api 1st one.sysmel").fails(2, "expected a C identifier");
    project.smelt("build --api app app.sysmel").fails(2, "`--api` is for a library");
    project.smelt("build --emit c --header app.h app.sysmel").fails(1, "there is no header to write");
    project.smelt("build --emit c --depfile one.sysmel one.sysmel").fails(1, "would replace the source file");
    assert_eq!(project.list(""), ["app.sysmel", "one.sysmel"]);
}

fn depfile() {
    let source = r#"
        loadSourceNamed: "my parts/part.sysmel".
        let size := (File read: "data#1.txt") size.
        public externC function total() => Int32 c: "TOTAL" header: "total.h".
    "#;
    let project =
        Project::with(&[("app.sysmel", source), ("my parts/part.sysmel", ""), ("data#1.txt", ""), ("total.h", "")]);
    project.smelt("build --emit c -o out --depfile out.d app.sysmel").prints("");
    let rules = project.text("out.d").replace(" \\\n  ", " ");
    let first = r"out/program.c: app.sysmel data\#1.txt my\ parts/part.sysmel total.h";
    assert!(rules.starts_with(&format!("{first}\n\napp.sysmel:\n")), "{rules}");
}

fn cmake() {
    let project = example("embed");
    let configure = format!("cmake -B build -DSMELT={} > log", env!("CARGO_BIN_EXE_smelt"));
    let cache = concat!("SMELT_CACHE_DIR=", env!("CARGO_TARGET_TMPDIR"), "/cache");
    let build = format!("{cache} cmake --build build > log && build/count");
    let output = "the: 4\nindex.sysmel:13:87: no such word: bird\n11 words, 5 distinct\n";
    project.shell(&format!("{configure} && {build}")).prints(output);
    let edited = project.text("index.sysmel").replace("no such word", "unseen");
    project.write("index.sysmel", edited);
    project.shell(&build).prints(&output.replace("no such word", "unseen"));
}
