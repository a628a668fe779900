//! What the golden tests cannot show of `Code`: the compiler's process, C, tools, memory, SQLite and random patterns.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/project.rs"]
mod project;

use project::{Project, quoted};
use regex::Regex;
use std::env;

const SMELT: &str = env!("CARGO_BIN_EXE_smelt");

/// It catches what `compile` raises, and goes on.
const TRIPLE: &str = r#"
    function times(n: Int64) => Code((Int64) => Int64) := {:x | x * n}.
    public function main() => Void := 2 timesRepeat: {|
        printLine({| times(3) compile(14)} on: CompilationError do: {:error | error messageText})
    }."#;

fn is_thorough() -> bool {
    env::var_os("SMELT_TEST_MATRIX").is_some()
}

/// How many cases a test of random inputs tries.
fn cases(usually: usize) -> usize {
    if is_thorough() { usually * 40 } else { usually }
}

/// Whether a command succeeds. If not, it names the test as skipped.
fn has(what: &str, probe: &str) -> bool {
    let is_there = Project::with(&[]).shell(probe).status == Some(0);
    if !is_there {
        common::skip(what, "does not work here");
    }
    is_there
}

fn built(source: &str) -> Project {
    let project = Project::with(&[("a.sysmel", source)]);
    project.smelt("build --backend native a.sysmel").prints("");
    project
}

#[test]
fn a_built_program_finds_one_compiler_of_its_own_build_or_says_why_not() {
    let project = built(TRIPLE);
    project.write_script("bin/smelt", &format!("echo started >> log; exec {} \"$@\"", quoted(SMELT)));
    project.shell("env -u SMELT_COMPILER PATH=$PWD/bin ./a && cat log").prints("42\n42\nstarted\n");
    project.shell(&format!("PATH= SMELT_COMPILER={} ./a <&-", quoted(SMELT))).prints("42\n42\n");

    let says_twice = |line: &str, text: &str| {
        let outcome = project.shell(line);
        assert_eq!((outcome.status, outcome.stdout.matches(text).count()), (Some(0), 2), "{outcome:#?}");
    };
    says_twice("env -u SMELT_COMPILER PATH=/nowhere ./a", "`smelt` cannot be started: No such file");
    project.write_script("mute", "exit 2");
    says_twice("SMELT_COMPILER=./mute ./a", "`./mute` gave no answer");

    let mut program = project.read("a");
    let build = regex::bytes::Regex::new(r"\d+\.\d+\.\d+\+[0-9a-f]{16}\n").unwrap().find(&program).unwrap();
    let last_digit = build.end() - 2;
    program[last_digit] = b'x';
    project.write("a", program);
    says_twice(&format!("SMELT_COMPILER={} ./a", quoted(SMELT)), "x, but the `smelt` that it found is");
}

#[test]
fn only_a_program_that_compiles_as_it_runs_carries_the_means() {
    let early = "function times(n: Int64) => Code((Int64) => Int64) := {:x | x * n}.
        let triple := times(3) compile.
        public function main() => Void := printLine(triple(14)).";
    let applied = TRIPLE.replace(" compile(", "(");
    let project = Project::with(&[("early.sysmel", early), ("applied.sysmel", &applied), ("late.sysmel", TRIPLE)]);
    let has_file = |name: &str, file: &str| {
        project.smelt(&format!("build --emit c {name}.sysmel -o {name}")).prints("");
        project.list(name).iter().any(|each| each == file)
    };
    assert!(has_file("late", "smelt_code.c") && !has_file("applied", "smelt_code.c"));
    assert!(!has_file("early", "smelt_gc_heap.c"), "code that is compiled at compile time needs no collector");
    project
        .smelt("build --emit c --freestanding late.sysmel -o bare")
        .fails(1, "a freestanding program has no compiler");
}

#[test]
fn the_c_compiler_makes_the_same_code_and_leaves_no_file() {
    let cases = include_str!("../cases/staging/compile.sysmel").replace(" compile", " compileThroughC");
    let project =
        Project::with(&[("a.sysmel", &cases), ("b.sysmel", &TRIPLE.replace(" compile(", " compileThroughC("))]);
    std::fs::create_dir(project.path("tmp")).unwrap();
    let settings = format!("TMPDIR={}", quoted(project.path("tmp").to_str().unwrap()));
    let expected = include_str!("../cases/staging/compile.out");
    if is_thorough() {
        project.smelt(&format!("{settings} SMELT_GC_STRESS=1 run a.sysmel")).prints(expected);
    }

    project.write_script("spy", "stat -c %a \"$TMPDIR\"/smelt-* > modes; exec cc \"$@\"");
    project.smelt("build --backend native b.sysmel").prints("");
    let run = format!("{settings} SMELT_COMPILER={} ./b", quoted(SMELT));
    project.shell(&format!("CC=$PWD/spy {run} && cat modes")).prints("42\n42\n700\n");
    let refused = project.shell(&format!("CC=false {run}"));
    assert!(refused.stdout.contains("`false` could not compile"), "{refused:#?}");
    assert_eq!(project.list("tmp"), [""; 0]);
}

#[test]
fn code_from_the_c_compiler_shows_the_collector_its_frames() {
    let source = r#"public function main() => Void := {
            let text := "still " -- "here".
            printLine((Code lift: {:: Int32 | collectGarbage(). 2}) compileThroughC()).
            printLine((Code lift: {:: String | collectGarbage(). text -- "!"}) compileThroughC())
        }."#;
    Project::with(&[("a.sysmel", source)]).smelt("run a.sysmel").prints("2\nstill here!\n");
}

#[test]
fn code_is_freed_when_nothing_refers_to_it() {
    let source = r#"
        function times(n: Int64) => Code((Int64) => Int64) := {:x | x * n}.
        function executableBytes() => Integer := (File read: "/proc/self/maps") lines inject: 0 into: {:sum :(String)line |
            let bounds := (line substrings first splitOn: "-") collect: {:each | Integer parseString: each radix: 16}.
            (line includesSubstring: " r-x") ifTrue: sum + bounds last - bounds first ifFalse: sum
        }.
        public function main() => Void := {
            let kept := times(3) compile.
            let before := executableBytes().
            let all := OrderedCollection new.
            0i64 until: 50 do: {:n | all add: times(n) compile}.
            print(executableBytes() > before, " ", all size, " ").
            all removeAll.
            collectGarbage().
            printLine(executableBytes() = before, " ", kept(14))
        }."#;
    Project::with(&[("a.sysmel", source)]).smelt("run a.sysmel").prints("true 50 true 42\n");
}

#[test]
fn a_long_chain_of_splices_needs_no_stack_to_compile() {
    let source = "public function main() => Void := {
            let sum mutable => Code((Int64) => Int64) := {:x | x}.
            1i64 to: 5000 do: {:i | let earlier := sum. sum := {:x | earlier(x) + i}}.
            printLine(sum compile(1))
        }.";
    Project::with(&[("a.sysmel", source)]).smelt("run a.sysmel").prints("12502501\n");
}

#[test]
fn compiled_code_agrees_with_the_evaluator_under_a_debug_build() {
    let project = Project::with(&[("a.sysmel", include_str!("values.sysmel"))]);
    let [evaluated, compiled] =
        ["run --backend eval", "SMELT_GC_STRESS=1 run -g -O0"].map(|run| project.smelt(&format!("{run} a.sysmel")));
    assert_eq!((compiled.stdout.lines().count(), &compiled.stdout), (13, &evaluated.stdout));
    compiled.fails(1, "a.sysmel:46:39: error: index out of bounds");
}

#[test]
fn a_built_program_checks_a_rewritten_tree_as_the_front_end_does() {
    let project = Project::with(&[("a.sysmel", include_str!("rewriting.sysmel"))]);
    for backend in ["eval", "native"] {
        project.smelt(&format!("run -O0 --backend {backend} a.sysmel")).prints(include_str!("rewriting.txt"));
    }
}

const SPIN: &str = "
    externC function abort() => Never.
    function spinner(step: UInt64) => Code((UInt64) => UInt64) := {:n |
        let x mutable := n.
        0 until: n do: {:i | x := x * x + step}.
        x = 0 ifTrue: abort().
        x
    }.
    public function main(arguments: Array) => Void := printLine(spinner(3) compile(UInt64 parseString: arguments first)).";

#[test]
fn gdb_and_perf_name_compiled_code() {
    let project = built(SPIN);
    let programs = ["./a".to_owned(), format!("{} run a.sysmel --", quoted(SMELT))];
    let programs = &programs[..if is_thorough() { 2 } else { 1 }];
    let (settings, name) = (format!("SMELT_COMPILER={}", quoted(SMELT)), "code in spinner at a.sysmel:3:");
    let gdb = "env -u DEBUGINFOD_URLS gdb -nx -batch -ex run";
    if has("gdb", &format!("{gdb} /bin/true 2>&1 | grep -q 'exited normally'")) {
        for program in programs {
            let trace = project.shell(&format!("{settings} {gdb} -ex backtrace --args {program} 0")).stdout;
            assert!(trace.contains(name), "{program}: {trace}");
        }
    }
    let record = "perf record -q -N -e cpu-clock:u";
    if has("perf", &format!("{record} true")) {
        for program in programs {
            let run = format!("{settings} {record} sh -c \"echo \\$\\$ > pid; exec {program} 100000000\"");
            let outcome =
                project.shell(&format!("{run} && perf report --stdio --sort symbol; rm -f /tmp/perf-$(cat pid).map"));
            assert!(outcome.stdout.contains(name), "{program}: {outcome:#?}");
        }
    }
}

#[test]
fn sqlite_and_collections_give_the_same_answers() {
    if has("SQLite", "echo 'int main(void) { return 0; }' | cc -x c - -lsqlite3") {
        let (project, count) = (Project::with(&[]), cases(30));
        let run = |program: &str| project.smelt(&format!("run -O0 -l sqlite3 {program}"));
        run(&quoted("examples/query/query.sysmel")).prints(include_str!("query.txt"));
        run(&quoted("tests/staging/databases.sysmel")).prints(include_str!("databases.txt"));
        run(&format!("{} -- {count}", quoted("tests/staging/queries.sysmel")))
            .prints(&format!("{count} agree, with many rows: true\n"));
    }
}

fn random_pattern(random: &mut fastrand::Rng, depth: usize) -> String {
    const ATOMS: [&str; 11] = ["a", "b", "c", "a", "b", ".", "[ab]", "[^a]", "[b-d]", "^", "$"];
    if depth == 0 {
        return ATOMS[random.usize(..ATOMS.len())].to_owned();
    }
    let [left, right] = [(); 2].map(|()| random_pattern(random, depth - 1));
    match random.usize(..9) {
        0 => format!("({left})*"),
        1 => format!("({left})+"),
        2 => format!("({left})?{right}"),
        3 => format!("({left}|{right})"),
        4 => format!("({left}|){right}"),
        5 => left,
        _ => left + &right,
    }
}

#[test]
fn the_matcher_agrees_with_the_regex_crate() {
    let mut random = fastrand::Rng::with_seed(6);
    let patterns: Vec<String> = (0..cases(32)).map(|index| random_pattern(&mut random, 1 + index % 4)).collect();
    let texts: Vec<String> = (0..200).map(|index| (0..index % 8).map(|_| random.char('a'..='d')).collect()).collect();
    let peers: Vec<Regex> = patterns.iter().map(|pattern| Regex::new(pattern).unwrap()).collect();
    let project = Project::with(&[]);
    let mut command = project.command(&format!("run {} --", quoted("examples/matcher/matcher.sysmel")));
    let outcome = common::run(command.args(&patterns), (texts.join("\n") + "\n").as_bytes());
    assert_eq!((outcome.status, outcome.stdout.lines().count()), (Some(0), texts.len()), "{}", outcome.stderr);
    for (text, marks) in texts.iter().zip(outcome.stdout.lines()) {
        for (peer, mark) in peers.iter().zip(marks.chars()) {
            assert_eq!(mark == 'x', peer.is_match(text), "`{peer}` in `{text}`");
        }
    }
}
