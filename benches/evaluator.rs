//! The evaluator against CPython.

use crate::{Bench, geometric_mean, smelt};
use std::path::Path;
use std::process::Command;

impl Bench {
    pub fn evaluator(&self) {
        let programs = self.programs_in("evaluator", "evaluator");
        if programs.is_empty() {
            return;
        }
        println!("| Evaluated program | Python, seconds | Evaluator |\n|---|---|---|");
        let python = self.measure(Command::new("python3").args(["-c", "import sys; print(sys.executable)"])).output;
        let ratios: Vec<f64> = programs.iter().map(|program| self.against_python(program, python.trim())).collect();
        self.headline("The evaluator", "CPython", geometric_mean(&ratios), 0.7);
        println!("| **Geometric mean** | | {:.2} |\n", geometric_mean(&ratios));
    }

    /// `python` is the interpreter itself, since a version manager's script would be timed too.
    fn against_python(&self, program: &Path, python: &str) -> f64 {
        let (mut twin, mut evaluated) = (Command::new(python), smelt());
        twin.arg(program.with_extension("py"));
        evaluated.args(["run", "--backend", "eval"]).arg(program);
        let [in_python, evaluated] = self.race([twin, evaluated]).map(|run| run.seconds);
        println!("| {} | {in_python:.2} | {:.2} |", program.file_stem().unwrap().display(), evaluated / in_python);
        evaluated / in_python
    }
}
