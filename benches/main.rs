//! Compares Smelt's programs with their twins in other languages, and times the compiler. docs/performance.md has the method.
//!
//! `cargo bench -- WORD` runs only the rows with that word in their names.

mod editor;
mod evaluator;
mod growth;
mod heap;
mod kernels;
mod native;
mod staging;
mod summary;
mod untyped;

use std::cell::RefCell;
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
    errors: String,
}

struct Bench {
    scratch: TempDir,
    words: Vec<String>,
    headlines: RefCell<Vec<summary::Headline>>,
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(name)
}

fn smelt() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smelt"));
    command.env_remove("CFLAGS");
    command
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
        let files = ["output", "errors"].map(|name| self.scratch.path().join(name));
        let child = command.stdout(File::create(&files[0]).unwrap()).stderr(File::create(&files[1]).unwrap()).spawn();
        let used = child.and_then(Wait4::wait4).unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let [output, errors] = files.map(|file| fs::read_to_string(file).unwrap());
        assert!(used.status.success(), "{command:?} failed: {errors}");
        let seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
        Run { seconds, peak_bytes: used.rusage.maxrss, output, errors }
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

    fn build_native(&self, name: &str, inputs: &[&Path]) -> Command {
        self.build(name, &[inputs, &["--backend=native".as_ref()]].concat())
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

    fn json(&self) -> String {
        let (file, document) = (source("json/parse.sysmel"), self.scratch.path().join("document.json"));
        fs::write(&document, self.measure(&mut self.build("document", &[&source("json/document.sysmel")])).output)
            .unwrap();
        let mut commands = [self.build_twin(&file.with_extension("c"), &[]), self.build("json", &[&file])];
        commands.iter_mut().for_each(|command| _ = command.arg(&document));
        let [in_c, grammar] = self.race(commands).map(|run| run.seconds);
        format!("{:.2} of the {in_c:.2} s that recursive descent in C takes", grammar / in_c)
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
    let bench = Bench { scratch: TempDir::new().unwrap(), words, headlines: RefCell::default() };
    bench.kernels();
    bench.native_kernels();
    bench.untyped();
    bench.evaluator();
    bench.compile_speed();
    bench.growth();
    bench.jit();
    let rows: [(&str, &dyn Fn() -> String); 10] = [
        ("JSON by a parsing expression grammar", &|| bench.json()),
        ("binary-trees at depth 18", &|| bench.binary_trees()),
        ("churn of 10 GB through 100 MB", &|| bench.churn()),
        ("growth: ten times the live heap", &|| bench.heap_growth()),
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
    bench.summarize();
}
