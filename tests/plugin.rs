//! Plugins, under the mock VM of `examples/plugin`.

mod common;
#[path = "common/project.rs"]
mod project;

use project::{Project, quoted};
use std::fs;
use std::path::Path;

const STRICT: &str = "-std=c99 -Wall -Wextra -Werror";

/// Translates a plugin of the example's host into the folder `out`.
fn translate(project: &Project, class: &str, inputs: &str) {
    let host = quoted("examples/plugin/Host");
    project
        .smelt(&format!("build {host} {inputs} --class {class} --emit c -o out --target x86_64-linux-gnu"))
        .prints("");
}

#[test]
fn the_example_runs_built_in_and_as_a_shared_library() {
    let project = Project::with(&[]);
    translate(&project, "TextPlugin", &quoted("examples/plugin/Text"));
    let mut mint = goldenfile::Mint::new("examples/plugin");
    fs::write(mint.new_goldenpath("TextPlugin.c").unwrap(), project.read("out/TextPlugin.c")).unwrap();

    let (include, mock) = (quoted("examples/plugin/include"), quoted("examples/plugin/mock.c"));
    let cc = format!("gcc {STRICT} -I {include}");
    for line in [
        format!("{cc} -DSQUEAK_BUILTIN_PLUGIN {mock} out/TextPlugin.c -o mock && ./mock"),
        format!("{cc} -shared -fPIC out/TextPlugin.c -o text.so && {cc} {mock} -ldl -o mock && ./mock ./text.so"),
    ] {
        project.shell(&line).prints(include_str!("../examples/plugin/mock.txt"));
    }
}

#[test]
fn cmake_builds_the_example() {
    let project = Project::with(&[]);
    if !common::is_installed("cmake") {
        return;
    }
    let folder = Path::new(env!("CARGO_BIN_EXE_smelt")).parent().unwrap().to_str().unwrap();
    let configure = format!("cmake -S {} -B . -DCMAKE_PROGRAM_PATH={}", quoted("examples/plugin"), quoted(folder));
    let line = format!("{configure} > log && cmake --build . > log && ./mock ./libTextPlugin.so");
    project.shell(&line).prints(include_str!("../examples/plugin/mock.txt"));
}

#[test]
fn the_proxy_may_lack_an_entry_or_answer_more_bits_than_its_pragma_says() {
    let proxy = "Extension { #name : 'InterpreterProxy' }
        InterpreterProxy >> isFrozen: oop [ <option: #FREEZING> ]
        InterpreterProxy >> bitsOf: oop [ <returnTypeC: #'unsigned int'> ]
        InterpreterProxy >> byteAt: address [ ]";
    let plugin = "Class { #name : 'Odd', #superclass : 'InterpreterPlugin' }
        Odd >> ask [ <export: true>
            ^ (interpreterProxy isFrozen: 1) * 1000 + (interpreterProxy bitsOf: 20) + (interpreterProxy byteAt: 'A') ]";
    let header = "#include <stdint.h>
        typedef intptr_t sqInt;
        enum { VM_PROXY_MAJOR = 1, VM_PROXY_MINOR = 1 };
        #define byteAt(address) (*(unsigned char *)(address))
        struct VirtualMachine {
            sqInt (*majorVersion)(void), (*minorVersion)(void), (*isFrozen)(sqInt);
            uintptr_t (*bitsOf)(sqInt);
        };";
    let main = r#"#include "out/Odd.c"
        static sqInt one(void) { return 1; }
        static sqInt same(sqInt oop) { return oop; }
        static uintptr_t bits(sqInt oop) { return oop; }
        static struct VirtualMachine proxy = {one, one, same, bits};
        int main(void) { return !setInterpreter(&proxy) || !printf("%d\n", (int)ask()); }"#;
    let project =
        Project::with(&[("in/P.st", proxy), ("in/Odd.st", plugin), ("sqVirtualMachine.h", header), ("main.c", main)]);
    translate(&project, "Odd", "in");
    let cc = format!("gcc {STRICT} -I. -I {} main.c", quoted("examples/plugin/include"));
    project.shell(&format!("{cc} && ./a.out && {cc} -DFREEZING && ./a.out")).prints("85\n1085\n");
}

#[test]
fn a_plugin_reaches_the_structs_and_macros_of_its_header() {
    let plugin = "Class { #name : 'Paths', #superclass : 'InterpreterPlugin' }
        Paths class >> hasHeaderFile [ ^ true ]
        Paths class >> isStructType: name [ ^ name = 'struct path' ]
        Paths >> measure [ <export: true>
            | path handle |
            <var: #path type: #'struct path'> <var: #handle type: #'Handle *'>
            handle := self newHandle.
            path length: 20.
            handle serial: path length + 1.
            ^ (self doubled: handle serial + (self lengthOf: (self addressOf: path))) ]";
    let header = "struct path { int length; };
        typedef struct { char serial; } Handle;
        static Handle only;
        #define newHandle() (&only)
        #define lengthOf(path) path->length
        #define doubled(n) (n * 2)";
    let project = Project::with(&[
        ("in/Paths.st", plugin),
        ("in/Handle.st", "Class { #name : 'Handle', #superclass : 'SlangStructType' }"),
        ("Paths.h", header),
        ("main.c", "#include \"out/Paths.c\"\nint main(void) { return !printf(\"%d\", (int)measure()); }"),
    ]);
    translate(&project, "Paths", "in");
    project.shell(&format!("gcc {STRICT} -I. -I {} main.c && ./a.out", quoted("examples/plugin/include"))).prints("82");
}
