//! Bindings made from headers, used unedited.

use crate::project::Project;
use crate::{AVR, GCC, M68K, Need, Test};

const LIBCLANG: Need =
    ("libclang", "ls /usr/lib/llvm-*/lib/libclang*.so.1 /usr/lib*/libclang.so* 2> /dev/null | grep -q .");
const ZLIB: Need = ("zlib.h", "test -f /usr/include/zlib.h");
const SQLITE: Need = ("sqlite3.h", "test -f /usr/include/sqlite3.h");

pub const TESTS: &[Test] = &[
    ("bindings to zlib work", &[GCC, LIBCLANG, ZLIB], zlib),
    ("bindings to SQLite work", &[GCC, LIBCLANG, SQLITE], sqlite),
    ("bindings agree with C on each kind of declaration", &[GCC, LIBCLANG], every_form),
    ("bindings follow the target and the flags", &[LIBCLANG], flags),
    ("bindings serve a big-endian target", &[LIBCLANG, M68K], big_endian),
    ("bindgen finds the headers of a bare target", &[LIBCLANG, AVR], avr_headers),
    ("bindgen copes with clashing fields, wide bit fields and early aliases", &[LIBCLANG], oddities),
    ("bindgen reports faulty headers", &[LIBCLANG], faults),
];

/// Runs a program on the C back end, and on the default one, which is `native` where that runs.
fn runs(project: &Project, arguments: &str, output: &str) {
    for backend in ["--backend c", ""] {
        project.smelt(&format!("run {backend} {arguments}")).prints(output);
    }
}

fn zlib() {
    let project = Project::with(&[("app.sysmel", include_str!("bindgen/zlib.sysmel"))]);
    project.smelt("bindgen zlib.h -o zlib.sysmel").fails(0, "cannot express");
    runs(&project, "app.sysmel -lz", "3610a686\ntrue true true\ntrue true true\n");
    assert!(project.text("zlib.sysmel").contains("## deflateInit: this macro has parameters"));
}

fn sqlite() {
    let project = Project::with(&[("app.sysmel", include_str!("bindgen/sqlite.sysmel"))]);
    project.smelt("bindgen sqlite3.h -o sqlite3.sysmel").fails(0, "cannot express");
    runs(
        &project,
        "app.sysmel -lsqlite3",
        "true true\nada=72\ngrace=170\n2 rows\nno such table: absent\n'it''s'\ntrue\n",
    );
}

fn every_form() {
    let project = Project::with(&[
        ("forms.h", include_str!("bindgen/forms.h")),
        ("forms.c", include_str!("bindgen/forms.c")),
        ("app.sysmel", include_str!("bindgen/forms.sysmel")),
    ]);
    project.smelt("bindgen forms.h -o forms.sysmel").fails(0, "cannot express");
    let mut mint = goldenfile::Mint::new("tests/interop/bindgen");
    let bindings = project.smelt("bindgen forms.h --target x86_64-unknown-linux-gnu").stdout;
    std::fs::write(mint.new_goldenpath("forms.bindings").unwrap(), bindings).unwrap();
    project.shell("gcc -shared -fPIC forms.c -o libforms.so").prints("");
    let folder = project.path("");
    runs(&project, &format!("app.sysmel -L. -lforms --cc 'gcc -Wl,-rpath,{}'", folder.display()), "all agree\n");
}

fn big_endian() {
    let program = r#"loadSourceNamed: "bits.sysmel".
        public function main() => Void := {
            let value mutable := bits new low: 5; wide: -300; yourself.
            printLine(twice(value address), " ", value low, " ", value wide)
        }."#;
    let project = Project::with(&[
        ("bits.h", "struct bits { unsigned low : 3; int wide : 11; };\nint twice(struct bits *);\n"),
        ("bits.c", "#include \"bits.h\"\nint twice(struct bits *it) { it->wide *= 2; return it->low--; }\n"),
        ("app.sysmel", program),
    ]);
    project.smelt("bindgen bits.h --target m68k-linux-gnu -o bits.sysmel").prints("");
    project.shell("m68k-linux-gnu-gcc -c bits.c && ar rc libbits.a bits.o").prints("");
    let runner = "--runner 'qemu-m68k -L /usr/m68k-linux-gnu'";
    project.smelt(&format!("run app.sysmel --target m68k-linux-gnu -L. -lbits {runner}")).prints("5 4 -600\n");
}

fn oddities() {
    let header = "struct wide { __int128 bits : 100; int after; };\n\
                  struct clash { int a$b, a_b, unnamed1; struct { int inner; }; };\n\
                  #define EARLY LATE\n#define LATE abs\nint abs(int);\n";
    let program = r#"loadSourceNamed: "odd.sysmel".
        public function main() => Void := {
            let value mutable := clash new.
            printLine(value a_b_, value a_b, value unnamed1, value unnamed1_ inner, wide new after, EARLY(-7))
        }."#;
    let project = Project::with(&[("odd.h", header), ("app.sysmel", program)]);
    project.smelt("bindgen odd.h -o odd.sysmel").fails(0, "the list of 1 ");
    runs(&project, "app.sysmel", "000007\n");
}

fn avr_headers() {
    let outcome = Project::with(&[]).smelt("bindgen stdlib.h --target avr");
    assert!(outcome.stdout.contains("=> Float32.") && outcome.stdout.contains("RAND_MAX => Int16"), "{outcome:#?}");
}

fn flags() {
    let project = Project::with(&[
        ("top.h", "#include \"near.h\"\n#include <far.h>\nlong top(far_type);\n#define SIZE (N * sizeof(long))\n"),
        ("near.h", "int near(void);\n"),
        ("other/far.h", "typedef short far_type;\nint far(void);\n"),
    ]);
    let narrow = project.smelt("bindgen top.h -I other -D N=3 --target i686-linux-gnu").stdout;
    let expected = "public externC function near() => Int32.\n\
                    public externC function top(argument1: Int16) => Int32.\n\
                    public let SIZE => UInt32 := 12.\n";
    assert_eq!(narrow.split_once("\n\n").unwrap().1, expected);
    let all = project.smelt("bindgen top.h -I other --all --target aarch64-linux-gnu").stdout;
    assert!(all.contains("function far()") && all.contains("top(argument1: far_type) => Int64"), "{all}");
}

fn faults() {
    let project = Project::with(&[("bad.h", "\nint f(;\n"), ("good.h", "int f(void);\n"), ("out.sysmel", "earlier")]);
    project.smelt("bindgen bad.h -o out.sysmel").fails(1, "bad.h:2:7: ");
    project.smelt("bindgen absent.h").fails(1, "'absent.h' file not found");
    project.smelt("bindgen good.h -o good.h").fails(1, "would replace the source file");
    project.smelt("LIBCLANG_PATH=absent bindgen good.h").fails(1, "needs libclang");
    project.smelt("LIBCLANG_PATH=. bindgen good.h").fails(1, "needs libclang");
    assert_eq!(project.read("out.sysmel"), b"earlier");
}
