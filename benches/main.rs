//! Compares Smelt's programs with their twins in other languages, and times the compiler. docs/performance.md has the method.
//!
//! `cargo bench -- WORD` runs only the rows with that word in their names.

mod editor;
mod evaluator;
mod native;
mod staging;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use wait4::Wait4;

const ROUNDS: usize = 5;
/// Smelt passes the last two, and without them a twin's floats would be slower or different.
const TWIN_FLAGS: [&str; 3] = ["-O2", "-fno-math-errno", "-ffp-contract=off"];
const MEGABYTE: f64 = (1 << 20) as f64;

#[derive(Clone)]
struct Run {
    seconds: f64,
    peak_bytes: u64,
    output: String,
}

struct Bench {
    scratch: TempDir,
    words: Vec<String>,
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(name)
}

fn smelt() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smelt"));
    command.env_remove("CFLAGS");
    command
}

/// The lines of the functions in a file of C, less blank ones.
fn function_lines(text: &str) -> Vec<&str> {
    let mut is_inside = false;
    let in_functions = text.lines().filter(|line| {
        let counts = is_inside || (line.ends_with(") {") && !line.starts_with(' '));
        is_inside = counts && *line != "}";
        counts && !line.is_empty()
    });
    in_functions.collect()
}

fn count_starts(lines: &[&str], starts: &[&str]) -> usize {
    lines.iter().filter(|line| starts.iter().any(|start| line.trim_start().starts_with(start))).count()
}

fn kernel_size(kernel: &Path) -> String {
    let text = fs::read_to_string(kernel).unwrap();
    text.lines().find_map(|line| line.strip_prefix("## size: ")).expect("a kernel states its size").to_owned()
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// At least so many lines of numbered copies of a file, and how many copies that is.
fn copies(file: &str, lines: usize) -> (String, usize) {
    let unit = fs::read_to_string(source(file)).unwrap();
    let copy =
        |index: usize| unit.replace("_THIS", &format!("_{index}")).replace("_EARLIER", &format!("_{}", index / 2));
    let count = lines.div_ceil(unit.lines().count());
    ((1..=count).map(copy).collect(), count)
}

/// A program of at least so many lines, with classes, structs, loops, closures and calls in it.
fn generated_program(lines: usize) -> String {
    let (text, count) = copies("unit.sysmel", lines);
    format!("function work_0(n: Int32) => Int32 := n.\n{text}public function main() => Int32 := work_{count}(3).\n")
}

impl Bench {
    fn wants(&self, name: &str) -> bool {
        self.words.is_empty() || self.words.iter().any(|word| name.contains(word))
    }

    fn measure(&self, command: &mut Command) -> Run {
        let output = self.scratch.path().join("output");
        let child = command.stdout(File::create(&output).unwrap()).spawn();
        let used = child.and_then(Wait4::wait4).unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        assert!(used.status.success(), "{command:?} failed");
        let seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
        Run { seconds, peak_bytes: used.rusage.maxrss, output: fs::read_to_string(output).unwrap() }
    }

    /// The fastest run of each command. They take turns, so that a slow spell falls on all alike.
    fn race<const N: usize>(&self, mut commands: [Command; N]) -> [Run; N] {
        let mut best = commands.each_mut().map(|command| self.measure(command));
        for _ in 1..ROUNDS {
            for (command, best) in commands.iter_mut().zip(&mut best) {
                let run = self.measure(command);
                if run.seconds < best.seconds {
                    *best = run;
                }
            }
        }
        for (command, run) in commands.iter().zip(&best) {
            assert_eq!(run.output, best[0].output, "{command:?} disagrees with its twin");
        }
        best
    }

    fn build(&self, name: &str, inputs: &[&Path]) -> Command {
        let executable = self.scratch.path().join(name);
        self.measure(smelt().args(["build", "--cc", "gcc", "-o"]).arg(&executable).args(inputs));
        Command::new(executable)
    }

    fn build_twin(&self, file: &Path, flags: &[String]) -> Command {
        let executable = self.scratch.path().join("twin");
        self.measure(Command::new("gcc").args(TWIN_FLAGS).args(flags).arg(file).args(["-lm", "-o"]).arg(&executable));
        Command::new(executable)
    }

    fn programs_in(&self, folder: &str, table: &str) -> Vec<PathBuf> {
        let files = fs::read_dir(source(folder)).unwrap().map(|entry| entry.unwrap().path());
        let mut programs: Vec<PathBuf> = files.filter(|path| path.extension() == Some("sysmel".as_ref())).collect();
        programs.retain(|path| self.wants(&format!("{table}/{}", path.file_stem().unwrap().display())));
        programs.sort();
        programs
    }

    fn kernels(&self) {
        let kernels = self.programs_in("kernels", "kernels");
        if kernels.is_empty() {
            return;
        }
        println!(
            "| Kernel | C, seconds | Plain | In `on:do:` | Lines | Loops | `goto` |\n|---|---|---|---|---|---|---|"
        );
        let (plain, handled): (Vec<f64>, Vec<f64>) = kernels.iter().map(|kernel| self.kernel(kernel)).unzip();
        println!("| **Geometric mean** | | {:.2} | {:.2} | | | |\n", geometric_mean(&plain), geometric_mean(&handled));
    }

    /// Prints a row, and answers the ratios of CPU time without and with a handler.
    fn kernel(&self, kernel: &Path) -> (f64, f64) {
        let (twin, twin_main, plain_main) = (kernel.with_extension("c"), source("twin.c"), source("plain.sysmel"));
        let mut commands = [
            self.build_twin(&twin_main, &[format!("-DKERNEL={twin:?}")]),
            self.build("plain", &[kernel, &plain_main]),
            self.build("handled", &[kernel, &source("handled.sysmel")]),
        ];
        commands.iter_mut().for_each(|command| _ = command.arg(kernel_size(kernel)));
        let [in_c, plain, handled] = self.race(commands).map(|run| run.seconds);

        let emitted = self.measure(smelt().args(["dump", "cast"]).args([kernel, &plain_main])).output;
        let written = [twin, twin_main].map(|file| fs::read_to_string(file).unwrap()).concat();
        let [emitted, written] = [&emitted, &written].map(|text| function_lines(text));
        let [loops, twin_loops] = [&emitted, &written].map(|lines| count_starts(lines, &["for (", "while (", "do {"]));
        println!(
            "| {} | {in_c:.2} | {:.2} | {:.2} | {:.2} | {loops} of {twin_loops} | {} |",
            kernel.file_stem().unwrap().display(),
            plain / in_c,
            handled / in_c,
            emitted.len() as f64 / written.len() as f64,
            emitted.iter().filter(|line| line.contains("goto ")).count(),
        );
        (plain / in_c, handled / in_c)
    }

    fn untyped(&self) {
        let programs = self.programs_in("untyped", "untyped");
        if programs.is_empty() {
            return;
        }
        println!("| Untyped program | Node, seconds | Through C | Native |\n|---|---|---|---|");
        let (in_c, native): (Vec<f64>, Vec<f64>) = programs.iter().map(|program| self.against_node(program)).unzip();
        println!("| **Geometric mean** | | {:.2} | {:.2} |\n", geometric_mean(&in_c), geometric_mean(&native));
    }

    /// Prints a row, and answers the ratios of CPU time through C and natively.
    fn against_node(&self, program: &Path) -> (f64, f64) {
        let (mut twin, executable) = (Command::new("node"), self.scratch.path().join("native"));
        twin.arg(program.with_extension("js"));
        self.measure(smelt().args(["build", "--backend", "native", "-o"]).arg(&executable).arg(program));
        let commands = [twin, self.build("untyped", &[program]), Command::new(executable)];
        let [node, in_c, native] = self.race(commands).map(|run| run.seconds);
        let name = program.file_stem().unwrap().display();
        println!("| {name} | {node:.2} | {:.2} | {:.2} |", in_c / node, native / node);
        (in_c / node, native / node)
    }

    fn binary_trees(&self) -> String {
        let file = source("heap/binary_trees.sysmel");
        let mut commands = [self.build_twin(&file.with_extension("c"), &[]), self.build("trees", &[&file])];
        commands.iter_mut().for_each(|command| _ = command.arg("18"));
        let [in_c, managed] = self.race(commands).map(|run| run.seconds);
        format!("{:.2} of the {in_c:.2} s that malloc and free take", managed / in_c)
    }

    fn json(&self) -> String {
        let (file, document) = (source("json/parse.sysmel"), self.scratch.path().join("document.json"));
        fs::write(&document, self.measure(&mut self.build("document", &[&source("json/document.sysmel")])).output)
            .unwrap();
        let mut commands = [self.build_twin(&file.with_extension("c"), &[]), self.build("json", &[&file])];
        commands.iter_mut().for_each(|command| _ = command.arg(&document));
        let [in_c, grammar] = self.race(commands).map(|run| run.seconds);
        format!("{:.2} of the {in_c:.2} s that recursive descent in C takes", grammar / in_c)
    }

    fn churn(&self) -> String {
        let run = self.measure(&mut self.build("churn", &[&source("heap/churn.sysmel")]));
        format!("{:.0} MB at its peak, in {:.1} s", run.peak_bytes as f64 / MEGABYTE, run.seconds)
    }

    fn hello_size(&self) -> String {
        let hello = self.build("hello", &[&source("hello.sysmel")]);
        self.measure(Command::new("strip").arg(hello.get_program()));
        format!("{:.1} KB", fs::metadata(hello.get_program()).unwrap().len() as f64 / 1024.0)
    }

    fn check(&self, file: &Path) -> String {
        let mut command = smelt();
        command.arg("check").arg(file);
        let [run] = self.race([command]);
        format!("{:.1} ms", run.seconds * 1000.0)
    }

    fn check_large(&self) -> String {
        let file = self.scratch.path().join("large.sysmel");
        fs::write(&file, generated_program(50_000)).unwrap();
        self.check(&file)
    }
}

fn main() {
    let words = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let bench = Bench { scratch: TempDir::new().unwrap(), words };
    bench.kernels();
    bench.native_kernels();
    bench.untyped();
    bench.evaluator();
    bench.compile_speed();
    bench.jit();
    let rows: [(&str, &dyn Fn() -> String); 9] = [
        ("JSON by a parsing expression grammar", &|| bench.json()),
        ("binary-trees at depth 18", &|| bench.binary_trees()),
        ("churn of 10 GB through 100 MB", &|| bench.churn()),
        ("staging: compiling 20 lines", &|| bench.compile_latency()),
        ("staging: compiling and dropping 100,000 functions", &|| bench.compile_memory()),
        ("hello world, stripped", &|| bench.hello_size()),
        ("check of hello world", &|| bench.check(&source("hello.sysmel"))),
        ("check of 50,000 lines", &|| bench.check_large()),
        ("language server: an edit in 10,000 lines", &|| bench.edit_latency()),
    ];
    println!("| Measure | Result |\n|---|---|");
    for (name, measure) in rows.into_iter().filter(|(name, _)| bench.wants(name)) {
        println!("| {name} | {} |", measure());
    }
}
