//! Programs with no libc: on an AVR, and with the collector in a small block of memory.

use crate::project::Project;
use crate::{AVR, GCC, I686, Test, example};
use regex::Regex;

pub const TESTS: &[Test] = &[
    ("the UART driver runs on an AVR", &[AVR], uart),
    ("hello world on an AVR is nearly as small as its twin", &[AVR], flash),
    ("arithmetic means the same where an int has 16 bits", &[AVR], narrow_int),
    ("the collector runs in 64 KB with no libc", &[I686], small_heap),
    ("C can define the hooks", &[GCC], hooks_in_c),
    ("sections and attributes reach the object file", &[GCC], attributes),
];

/// What the program sends through the UART. The simulator shows it in green, with a dot for each line feed.
fn simulate(project: &Project, chip: &str, arguments: &str) -> String {
    let runner = format!("simavr -m {chip} -f 16000000");
    let outcome =
        project.smelt(&format!("run --freestanding --target avr-none-{chip} --runner '{runner}' {arguments}"));
    assert_eq!(outcome.status, Some(0), "{outcome:#?}");
    let shown = outcome.stdout + &outcome.stderr;
    Regex::new(r"\x1b\[32m(.*)\.\n").unwrap().captures_iter(&shown).map(|line| format!("{}\n", &line[1])).collect()
}

fn uart() {
    let expected = "primes: 2 3 5 7 11 13 17 19 23 29 31 37 41 43 47 53 59\nprimes.sysmel:20:12: index out of bounds\n";
    for level in ["-O0", "-O2"] {
        assert_eq!(simulate(&example("avr"), "atmega328p", &format!("primes.sysmel {level}")), expected);
    }
}

fn flash() {
    let project = Project::with(&[
        ("hello.sysmel", include_str!("freestanding/hello.sysmel")),
        ("hello.c", include_str!("freestanding/hello.c")),
    ]);
    assert_eq!(simulate(&project, "atmega328p", "hello.sysmel"), "Hello, world\n");
    project.smelt("build hello.sysmel --freestanding --target avr --cc 'avr-gcc -mmcu=atmega328p'").prints("");
    project.shell("avr-gcc -mmcu=atmega328p -Os hello.c -o twin").prints("");
    let [own, twin] = ["hello", "twin"].map(|name| {
        project.shell(&format!("avr-objcopy -O binary {name} flash")).prints("");
        project.read("flash").len()
    });
    assert!(own * 10 <= twin * 12, "{own} bytes against {twin}");
}

/// In each, `K` is a literal with its highest bit set, and `T` the type.
const OPERATIONS: &str = "a + b, a - b, a * b, a / (b | 1), a % (b | 1), a negated / 3, a bitInvert / 3, a + K / 3, K - a / 3,
    a * K >> 3, a & K, (a max: K), a << b, a >> b, a << 9 >> 2, a >> 17, 1 asT << b / 3, K asT >> b, (a rotateLeft: b),
    (a multiplyHigh: b), (a plus: b ifOverflow: 7), (a times: b ifOverflow: 7), a countOnes, a leadingZeros,
    a trailingZeros, a swapBytes, a asUInt8 asT * b asUInt8 asT / 3, a asUInt8 asT - b asUInt8 asT / 3, a asInt8 asT * 100 / 3,
    (switch: a withCases: #{K : b. 1 : 5. _: a})";

fn narrow_int() {
    let hello = include_str!("freestanding/hello.sysmel");
    let (hooks, _) = hello.split_once("public function main").unwrap();
    let (mut functions, mut calls) = (String::new(), String::new());
    for (ty, high) in [
        ("Int8", "-128"),
        ("UInt8", "200"),
        ("Int16", "-32768"),
        ("UInt16", "40000"),
        ("Int32", "-32768"),
        ("UInt32", "40000"),
    ] {
        functions += &format!("neverInline function mix{ty}(a: {ty}, b: {ty}) => Void := {{\n");
        for operation in OPERATIONS.split(',') {
            functions +=
                &format!("    mix(({}) asInt32).\n", operation.replace('K', high).replace("asT", &format!("as{ty}")));
        }
        functions += "}.\n";
        calls += &format!(
            "0sz until: 9 do: {{:i | 0sz until: 9 do: {{:j | mix{ty}(edges[i] as{ty}, edges[j] as{ty})}}}}. printLine(\"{ty} \", sum).\n"
        );
    }
    let edges = [0, 1, -1, 19, 128, 255, 32767, -32768, i32::MIN].iter().enumerate();
    let edges: String = edges.map(|(index, value)| format!("edges[{index}] := {value}. ")).collect();
    let project = Project::with(&[]);
    let program = |start: &str, end: &str| {
        format!(
            "global edges mutable => Int32[9]. {edges}\nglobal sum mutable => Int32 := 0.\n\
             neverInline function mix(value: Int32) => Void := sum := (sum rotateLeft: 5) + value.\n\
             {functions}public function main() => Void := {{ {start} {calls} {end} }}.\n"
        )
    };
    let fail = "public externC function smelt_fail(at: Char8 const pointer, why: Char8 const pointer) => Never := while: true do: halt().\n";
    project.write("chip.sysmel", [hooks, fail, &program("control store: 8.", "halt()")].concat());
    project.write("host.sysmel", program("", ""));
    let expected = project.smelt("run host.sysmel --backend eval");
    assert_eq!(expected.stdout.lines().count(), 6, "{expected:#?}");
    assert_eq!(simulate(&project, "atmega1284p", "chip.sysmel"), expected.stdout);
}

fn small_heap() {
    let project = example("bare");
    project.write("churn.sysmel", include_str!("freestanding/churn.sysmel"));
    let run = |setting: &str, name: &str| {
        project.smelt(&format!("{setting} run {name}.sysmel --freestanding --target i686-linux-gnu --runner qemu-i386"))
    };
    run("", "sensors").prints(SENSORS);
    for setting in ["", "CFLAGS=-DSMELT_GC_STRESS=1"] {
        let outcome = run(setting, "churn");
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), "1400 1499\nerror: out of memory\n"), "{outcome:#?}");
    }
}

const SENSORS: &str = "8 sensors, 398 readings rejected\nreading 49999, after 31 others\n\
    2599442327035835611954172426781789578026643853638894693709412492506474479616000000\n";

fn hooks_in_c() {
    let program =
        r#"public function main() => Void := { printLine((1, 2) reversed). Error new signal: "too " -- "bad" }."#;
    let hooks = "#include <stdio.h>\n#include <stdlib.h>\nstatic char block[20000];\n\
        void *smelt_memory_start(void) { return block + 1; }\nvoid *smelt_memory_end(void) { return block + sizeof block; }\n\
        void smelt_write(const char *bytes, size_t count) { fwrite(bytes, 1, count, stdout); }\n\
        void smelt_fail(const char *position, const char *message) { printf(\"[%s] %s\\n\", position, message); exit(0); }\n";
    let project = Project::with(&[("app.sysmel", program), ("hooks.c", hooks)]);
    project.smelt("build app.sysmel --freestanding").fails(1, "nothing would start");
    project.smelt("build app.sysmel --freestanding --emit c").prints("");
    let strict = "-Wall -Wextra -pedantic -Werror";
    project.shell(&format!("g++ -x c++ {strict} -fsyntax-only app-c/smelt_bare*.c")).prints("");
    let build = format!("gcc -std=c99 {strict} -fsanitize=undefined app-c/*.c hooks.c && ./a.out");
    project.shell(&build).prints("Array(2, 1)\n[app.sysmel:1:65] too bad\n");
}

fn attributes() {
    let program = r#"public externC global table => UInt8[4] section: ".vectors" attribute: "used" := UInt8[4] new.
        public externC function start() => Int32 section: ".boot" attribute: "weak, cold" := 1."#;
    let project = Project::with(&[("a.sysmel", program)]);
    project.smelt("build a.sysmel --emit obj").prints("");
    let symbols = project.shell("objdump -t a.o").stdout;
    for pattern in [r" w .* \.boot\s.* start\n", r"\.vectors\s.* table\n"] {
        assert!(Regex::new(pattern).unwrap().is_match(&symbols), "{symbols}");
    }
    project.smelt("build a.sysmel --emit obj --backend native").fails(1, "a section or an attribute");
}
