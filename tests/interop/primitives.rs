//! What the golden tests cannot show of C text: headers on disk, the C compiler's errors, and the GCC plugin.

use crate::project::{Project, quoted};
use crate::{GCC, Need, Test, example};

const PLUGIN_HEADERS: Need =
    ("gcc's plugin headers", "test -f \"$(gcc -print-file-name=plugin)/include/gcc-plugin.h\"");

pub const TESTS: &[Test] = &[
    ("a header is found beside the source that names it", &[GCC], local_header),
    ("faulty C is reported at its line", &[GCC], faulty_c),
    ("gcc loads the plugin", &[GCC, PLUGIN_HEADERS], plugin),
];

fn local_header() {
    let project = Project::with(&[
        ("lib/sizes.h", "#define SIZE 7\n"),
        ("lib/sizes.sysmel", r#"public function size() => Int32 c: "SIZE" header: "sizes.h"."#),
        ("app.sysmel", r#"loadSourceNamed: "lib/sizes.sysmel". public function main() => Void := printLine(size())."#),
    ]);
    project.smelt("run --backend c app.sysmel").prints("7\n");
}

fn faulty_c() {
    let faults = [
        (r#"function f() => Int32 c: "1 +"."#, "app.sysmel:2:"),
        ("function f() => Int32 c: \"\n\n return nothing;\" header: \"<stdio.h>\".", "app.sysmel:4:"),
        (r#"function f() => Int32 c: "0" header: "absent.h"."#, "app.sysmel:2:"),
        (r#"function f() => Float64 c: "forgotten(2.0)"."#, "app.sysmel:2:"),
        (r#"struct S c: "lldiv_t" header: "<stdlib.h>". function f() => S c: "lldiv(1, 1)"."#, "size_clause"),
    ];
    for (definition, message) in faults {
        let source = format!("public function main() => Void := f().\n{definition}");
        Project::with(&[("app.sysmel", &source)]).smelt("build --cc gcc app.sysmel").fails(1, message);
    }
}

fn plugin() {
    let project = example("gcc");
    let headers = project.shell("gcc -print-file-name=plugin").stdout;
    let build =
        format!("build --emit sharedlib --cc g++ -I {}/include -o unchecked.so unchecked.sysmel", headers.trim());
    project.smelt(&format!("CFLAGS=-fno-rtti {build}")).prints("");
    // These make gcc's own collector run at every chance.
    let collecting = "--param ggc-min-expand=0 --param ggc-min-heapsize=0";
    for (stress, flags) in [(0, ""), (1, collecting)] {
        let compile = format!("gcc -fplugin=./unchecked.so {flags} -fdiagnostics-plain-output -c sample.c");
        let warning = "sample.c:13:5: warning: the result of 'reserve' is dropped, but 3 of its 4 calls use it\n";
        project.shell(&format!("LC_ALL=C SMELT_GC_STRESS={stress} {compile} 2>&1")).prints(warning);
        // The plugin compiles its test of these names as it runs.
        let settings =
            format!("LC_ALL=C SMELT_GC_STRESS={stress} SMELT_COMPILER={}", quoted(env!("CARGO_BIN_EXE_smelt")));
        for (names, expected) in [("note,reser,reserved", warning), ("note,res*", ""), ("reserve", "")] {
            project.shell(&format!("{settings} {compile} -fplugin-arg-unchecked-ignore={names} 2>&1")).prints(expected);
        }
    }
}
