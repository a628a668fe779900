//! Each stated limit, from both sides.

use crate::project::Project;
use crate::{BACKENDS, CLASS};

/// `smelt check` must refuse the text with a short report that names the file.
#[track_caller]
fn refuses(name: &str, text: &str, flags: &str, message: &str) {
    let class = if name.ends_with(".st") { "--class Case" } else { "" };
    let project = Project::with(&[(name, text)]);
    for format in ["human", "json"] {
        let outcome = project.smelt(&format!("check {name} {class} {flags} --message-format {format}"));
        let report = outcome.stdout + &outcome.stderr;
        assert_eq!(outcome.status, Some(1), "{report:.2000}");
        assert!(report.contains(message) && report.contains(name) && report.len() < 100_000, "{report:.2000}");
    }
}

#[track_caller]
fn prints_everywhere(text: &str, output: &str) {
    let project = Project::with(&[("a.sysmel", text)]);
    for backend in BACKENDS {
        project.smelt(&format!("run a.sysmel -O0 --backend {backend}")).prints(output);
    }
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}1{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_and_chains() {
    let message = "more than 5000 levels deep";
    let chains = [" negated", " + 1"].map(|link| format!("1{}", link.repeat(2_000_000)));
    for code in chains.iter().chain(&[nested("(", ")", 200_000), nested("{", "}", 6_000)]) {
        refuses("a.sysmel", code, "", message);
        refuses("a.st", &format!("{CLASS}Case >> main [ ^ {code} ]"), "", message);
    }
    refuses("a.sysmel", &"(".repeat(30_000_000), "", message);
    let (sum, inside) = (" + n".repeat(4_900), nested("(n - ", ")", 1_000));
    let program = format!(
        "function main() := {{ let n mutable := 1i32. printLine(n{sum}, {inside}, {}) }}",
        nested("(", ")", 4_900)
    );
    prints_everywhere(&program, "490111\n");
}

#[test]
fn noise_and_broken_lines() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String =
        (0..10_000_000).map(|_| char::from(*random.choice(b"ab (){}[]:=.;+#`|<>\n019").unwrap())).collect();
    refuses("a.sysmel", &noise, "", "error");
    refuses("a.st", &format!("{CLASS}{noise}"), "", "error");
    refuses("a.sysmel", &"x := := ^ ^ ]\n".repeat(20_000), "", "expected an expression");
    let wordy: String =
        (0..200).map(|index| format!("function f{index}() := {}{index}.\n", "x".repeat(3_000))).collect();
    refuses("a.sysmel", &wordy, "", "more are not shown");
    refuses("a.sysmel", "\x1b[31mprintLine\x1b[0m(1).", "", "colour code");
}

#[test]
fn sizes_of_files_and_numbers() {
    refuses("a.sysmel", &" ".repeat((32 << 20) + 1), "", "at most 32 MB");
    refuses("a.sysmel", r#"loadSourceNamed: "/dev/zero"."#, "", "at most 32 MB");
    refuses("a.sysmel", &"9".repeat(100_001), "", "more than 100000 digits");
    let (comment, string) = (format!("#* {} *#", "( + ] ".repeat(100_000)), "( + ] ".repeat(200_000));
    for text in [format!("{comment} printLine(\"{string}\" size)."), format!("printLine(\"{string}\" size). {comment}")]
    {
        Project::with(&[("a.sysmel", &text)]).smelt("check a.sysmel").prints("1200000\n");
    }
    let number = format!("printLine(16r{} highBit).", "F".repeat(100_000));
    Project::with(&[("a.sysmel", &number)]).smelt("check a.sysmel").prints("400000\n");
}

#[test]
fn macros_and_inlining() {
    let down = |calls: &str, depth: usize| {
        format!(
            "macro function m(n) := {{ let k := ASTLiteralNode for: n value - 1. n value = 0 ifTrue: `'1 ifFalse: ``({calls}) }}.\nfunction main() := printLine(m({depth}))."
        )
    };
    refuses("a.sysmel", &down("m(`,k) + 1", 1_001), "", "nested 1000 deep");
    prints_everywhere(&down("m(`,k) + 1", 990), "991\n");
    refuses("a.sysmel", &down("m(`,k) + m(`,k)", 40), "", "over 200000");
    let doubling: String =
        (0..20).map(|i| format!("inline function f{}(x: Int32) => Int32 := f{i}(x) + f{i}(x ^ 1).\n", i + 1)).collect();
    let program = format!(
        "function f0(x: Int32) => Int32 := x.\n{doubling}function main(a: Array) := printLine(f20(a size asInt32))."
    );
    Project::with(&[("a.sysmel", &program)]).smelt("run a.sysmel -O0").prints("524288\n");
}

#[test]
fn compile_time_code() {
    refuses("a.sysmel", "function f(n) := f(n + 1) + 1. f(0).", "", "--max-depth");
    refuses("a.st", &format!("{CLASS}Case class >> initialize [ self initialize ]"), "", "--max-depth");
    refuses("a.sysmel", "Array new: 100_000_000_000.", "", "--max-memory");
    let hoard = "let all := OrderedCollection new. while: true do: (all add: (ByteArray new: 100_000)).";
    refuses("a.sysmel", hoard, "--max-memory 50", "the limit is 50 MB");
    // Each of these loops has too few turns to pass the limit, but for the work that a turn does.
    for work in ["text copy", "collectGarbage()", "text -- text", "``(1 + `,(ASTLiteralNode for: 2)) analyzedType"] {
        let program = format!("let text := String new: 1_000_000. 10_000 timesRepeat: {{| {work}}}.");
        refuses("a.sysmel", &program, "--max-steps 1000000", "--max-steps");
    }
}

#[test]
fn the_system_has_less_memory_than_the_limit() {
    let hoard = "let all := OrderedCollection new. while: true do: (all add: (ByteArray new: 100_000_000)).";
    let project = Project::with(&[("a.sysmel", hoard)]);
    let line = format!("ulimit -v 3000000; exec '{}' check a.sysmel --max-memory 100000", env!("CARGO_BIN_EXE_smelt"));
    project.shell(&line).fails(1, "out of memory while compiling `a.sysmel`");
}

#[test]
fn the_alignment_that_an_object_file_can_state() {
    let program =
        "global g mutable => (Int32 aligned: 16384) := 3. public externC function f() => Int32 := { g := g + 1. g }.";
    let project = Project::with(&[("a.sysmel", program)]);
    project.smelt("build a.sysmel --emit asm --target x86_64-w64-mingw32").fails(1, "aligned beyond 8192 bytes");
    project.smelt("build a.sysmel --emit asm --target aarch64-linux-gnu").prints("");
}
