//! Smelt's data models against each compiler's, descriptions, and runners.

use crate::project::Project;
use crate::{AVR, GCC, I686, M68K, Need, Test};
use fastrand::Rng;

const CLANG: Need = ("clang", "command -v clang");
const HELLO: &str = r#"public function main() => Int32 := { printLine("hello ", Size valueSize). 3 }."#;

macro_rules! agrees {
    ($triple:literal, $program:literal $(, $flags:literal)?) => {
        (
            concat!("the model of ", $triple, " is that of ", $program),
            &[($program, concat!("command -v ", $program))],
            || agrees($triple, concat!($program $(, " ", $flags)?)),
        )
    };
}

pub const TESTS: &[Test] = &[
    agrees!("aarch64-linux-gnu", "aarch64-linux-gnu-gcc"),
    agrees!("avr", "avr-gcc", "-mmcu=atmega328p"),
    agrees!("i686-linux-gnu", "i686-linux-gnu-gcc"),
    agrees!("m68k-linux-gnu", "m68k-linux-gnu-gcc"),
    agrees!("powerpc-linux-gnu", "powerpc-linux-gnu-gcc"),
    agrees!("riscv64gc-unknown-linux-gnu", "riscv64-linux-gnu-gcc"),
    agrees!("s390x-linux-gnu", "s390x-linux-gnu-gcc"),
    agrees!("x86_64-pc-windows-gnu", "x86_64-w64-mingw32-gcc"),
    agrees!("x86_64-linux-gnu", "clang", "--target=x86_64-linux-gnu -ffreestanding"),
    agrees!("wasm32-wasip1", "clang", "--target=wasm32-wasi -ffreestanding"),
    agrees!("aarch64-apple-darwin", "clang", "--target=arm64-apple-macos11 -ffreestanding"),
    agrees!("i686-pc-windows-gnu", "clang", "--target=i686-w64-mingw32 -ffreestanding"),
    agrees!("x86_64-unknown-linux-gnux32", "clang", "--target=x86_64-linux-gnux32 -ffreestanding"),
    agrees!("i686-pc-cygwin", "clang", "--target=i686-pc-cygwin -ffreestanding"),
    ("a derived description serves a processor that Smelt does not know", &[CLANG], unknown_processors),
    ("a description builds and runs with the compiler that it names", &[M68K], described),
    ("a faulty description or compiler is reported", &[GCC], faulty_descriptions),
    ("C for another data model says why it does not compile", &[CLANG], wrong_model),
    ("a runner gets the executable and the arguments", &[I686], runner),
    ("what a narrow target cannot have is refused", &[AVR], too_narrow),
];

fn agrees(triple: &str, compiler: &str) {
    let project = Project::with(&[]);
    let model = |line: String| {
        let outcome = project.smelt(&line);
        let lines = outcome.stdout.lines().filter(|line| !line.contains("\"name\"") && !line.contains("\"cc\""));
        let model: Vec<String> = lines.map(|line| line.trim_end_matches(',').to_owned()).collect();
        assert!(model.len() > 10, "{outcome:#?}");
        model
    };
    assert_eq!(model(format!("target {triple}")), model(format!("target --cc '{compiler}'")));
    layouts_agree(&project, triple, compiler);
}

/// Compile-time code prints what it sees of random structs as assertions, and the C compiler checks them.
fn layouts_agree(project: &Project, target: &str, compiler: &str) {
    let mut types: Vec<(String, String)> = [
        ("Boolean", "_Bool"),
        ("Char8", "char"),
        ("Int16", "int16_t"),
        ("UInt32", "uint32_t"),
        ("Int64", "int64_t"),
        ("Size", "size_t"),
        ("Float32", "float"),
        ("(Void pointer)", "void *"),
        ("Float64", "double"),
    ]
    .map(|(sysmel, c)| (sysmel.into(), c.into()))
    .into();
    types.truncate(if target == "avr" { 8 } else { 9 });
    let (mut rng, scalars) = (Rng::with_seed(7), types.len());
    let mut sysmel = String::from(
        "function expect(what: String, value: Size) => Void := printLine(\"_Static_assert(\", what, \" == \", value, \", \\\"\\\");\").\n\
         function at(address: Void pointer) => Size := address reinterpretCastTo: Size.\n",
    );
    let mut c = String::from("#include <stddef.h>\n#include <stdint.h>\n");
    for number in 0..24 {
        let (name, keyword) = (format!("S{number}"), if rng.u8(..6) == 0 { "union" } else { "struct" });
        let is_packed = rng.u8(..6) == 0;
        let (mut fields, mut members, mut offsets) = (String::new(), String::new(), String::new());
        for field in 0..rng.usize(1..6) {
            let choices = if rng.u8(..5) == 0 { types.len() } else { scalars };
            let (ty, spelt) = &types[rng.usize(..choices)];
            let length = if rng.u8(..4) == 0 { format!("[{}]", rng.u8(1..4)) } else { String::new() };
            let alignment = (rng.u8(..10) == 0).then(|| 1 << rng.u8(1..5));
            let aligned = alignment.map(|bytes| format!(" aligned: {bytes}")).unwrap_or_default();
            let attribute = alignment.map(|bytes| format!(" __attribute__((aligned({bytes})))")).unwrap_or_default();
            fields += &format!("public field f{field} => {ty}{length}{aligned}. ");
            members += &format!("{spelt} f{field}{length}{attribute}; ");
            // A packed field has no address.
            if !is_packed {
                let offset = format!("at(v{number} f{field} address) - at(v{number} address)");
                offsets += &format!("expect(\"offsetof({name}, f{field})\", {offset}).\n");
            }
        }
        let (packed, attribute) = if is_packed { ("packed", "__attribute__((packed))") } else { ("", "") };
        c += &format!("typedef {keyword} {attribute} {{ {members}}} {name};\n");
        sysmel += &format!(
            "{keyword} {name} {packed} definition: {{ {fields}}}.\nglobal v{number} mutable => {name}.\n{offsets}\
             expect(\"sizeof({name})\", {name} valueSize).\nexpect(\"_Alignof({name})\", {name} valueAlignment).\n"
        );
        types.push((name.clone(), name));
    }
    project.write("structs.sysmel", sysmel);
    let seen = project.smelt(&format!("check structs.sysmel --target {target}"));
    assert!(seen.status == Some(0) && seen.stdout.lines().count() > 72, "{}", seen.stderr);
    project.write("structs.c", c + &seen.stdout);
    project.shell(&format!("{compiler} -std=c11 -fsyntax-only structs.c")).prints("");
}

fn unknown_processors() {
    let program = "global names := OrderedCollection new.\npublic externC function add() => Size := { names add: 1. names size }.";
    let plain = "public externC function mean(a: Int16, b: Int32) => Int32 := (a asInt32 + b) / 2.";
    for (triple, source) in [("thumbv7m-none-eabi", program), ("msp430", plain)] {
        let (project, compiler) =
            (Project::with(&[("a.sysmel", source)]), format!("clang --target={triple} -ffreestanding"));
        project.smelt(&format!("target --cc '{compiler}' -o board.json")).prints("");
        layouts_agree(&project, "board.json", &compiler);
        project.smelt("build a.sysmel --target board.json --freestanding --emit c -o out").prints("");
        project
            .shell(&format!("{compiler} -nostdlibinc -std=c99 -Wall -Wextra -pedantic -fsyntax-only out/*.c"))
            .prints("");
    }
}

fn described() {
    let project = Project::with(&[("hello.sysmel", HELLO)]);
    project.smelt("target --cc 'm68k-linux-gnu-gcc -static' -o board.json").prints("");
    project.smelt("target board.json").prints(&project.text("board.json"));
    let outcome = project.smelt("CC=false run hello.sysmel --target board.json --runner qemu-m68k");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(3), "hello 4\n"), "{outcome:#?}");
    project.smelt("build hello.sysmel --target board.json --emit c --depfile rules").prints("");
    assert!(project.text("rules").contains("board.json"));
}

fn faulty_descriptions() {
    let project = Project::with(&[("hello.sysmel", HELLO)]);
    let good = project.smelt("target x86_64-linux-gnu").stdout;
    for (from, to, message) in [
        ("\"int\": 4", "\"int\": 3", "`size.int` is 3, and must be one of [2, 4]"),
        ("\"int16\": 2", "\"int16\": 4", "`alignment.int16` is 4"),
        ("\"long\": 8,", "", "`size.long` is missing"),
        ("byte_order", "order", "has no key `order`"),
        ("little", "middle", "`byte_order` must be"),
        ("x86_64-linux-gnu", "*/", "`name` must be"),
        ("{", "", "is not JSON"),
    ] {
        project.write("board.json", good.replacen(from, to, 1));
        project.smelt("check hello.sysmel --target board.json").fails(2, message);
    }
    project.smelt("check hello.sysmel --target absent.json").fails(2, "cannot read it");
    project.write(
        "board.json",
        format!("\u{feff}{}", good.replace("\"pointer\": 8", "\"pointer\": 4").replace('\n', "\r\n")),
    );
    project.smelt("build hello.sysmel --target board.json --backend native").fails(1, "has no code for");
    project.smelt("target --cc false").fails(1, "could not compile a probe");
    project.smelt("target --cc 'gcc -flto'").fails(1, "link-time optimisation");
}

fn wrong_model() {
    let raw =
        "global word := UInt32 allocate: 1.\nword store: 1.\npublic externC function first() => UInt32 := word _.";
    let project = Project::with(&[("hello.sysmel", HELLO), ("raw.sysmel", raw)]);
    let compile = |source: &str, made_for: &str, compiled_for: &str| {
        project.smelt(&format!("build {source}.sysmel --emit c -o out --target {made_for}")).prints("");
        project.shell(&format!("clang --target={compiled_for} -ffreestanding -fsyntax-only out/program.c"))
    };
    compile("hello", "x86_64-linux-gnu", "i686-linux-gnu").fails(1, "made_for_a_target_with_pointers_of_8_bytes");
    compile("hello", "x86_64-linux-gnu", "x86_64-w64-mingw32").fails(1, "longs_of_8_bytes");
    compile("hello", "wasm32-wasi", "i686-linux-gnu").fails(1, "int64_aligned_to_8");
    compile("hello", "x86_64-linux-gnu", "s390x-linux-gnu").prints("");
    compile("raw", "x86_64-linux-gnu", "s390x-linux-gnu").fails(1, "LITTLE_ENDIAN_bytes");
}

fn runner() {
    let echo = "public function main(count: Int32, words: Char8 const pointer pointer) => Int32 := { printLine(words[1]). 0 }.";
    let project = Project::with(&[("echo.sysmel", echo)]);
    let run = |flags: &str| project.smelt(&format!("run echo.sysmel {flags} -- 'two words'"));
    run("--target i686-linux-gnu --runner 'qemu-i386 -L /usr/i686-linux-gnu'").prints("two words\n");
    run("--runner absent-emulator").fails(1, "cannot start the runner `absent-emulator`");
    run("--runner env --backend eval").fails(2, "nothing for `--runner`");
    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        run("--runner env --backend native").prints("two words\n");
    }
}

fn too_narrow() {
    let project = Project::with(&[
        ("managed.sysmel", "public externC function f(n: Int16) => Size :=\n    n printString size."),
        ("double.sysmel", "public externC function f(n: Int16) => Int16 :=\n    (n asFloat64 / 3.0) asInt16."),
    ]);
    project.write("busy.sysmel", "0i32 until: 4000 do: {:n | assert(n printString size < 5)}.");
    project.smelt("check busy.sysmel --target avr").prints("");
    project.write("vast.sysmel", "global bytes mutable => UInt8[60000].\nbytes address.");
    project.smelt("check vast.sysmel --target avr").fails(1, "no more addresses");
    for (name, message) in [("managed", "too narrow for the collector"), ("double", "`double` has only 32 bits")] {
        let outcome = project.smelt(&format!("build {name}.sysmel --target avr --emit obj"));
        outcome.fails(1, message);
        outcome.fails(1, &format!("{name}.sysmel:2:"));
    }
}
