//! The native back end: the kernels against gcc's code, and how fast it compiles against the way through C.

use crate::{Bench, generated_program, geometric_mean, kernel_size, smelt, source};
use std::fs;
use std::path::Path;
use std::process::Command;

const LINES: usize = 5_000;

impl Bench {
    pub fn native_kernels(&self) {
        let kernels = self.programs_in("kernels", "native");
        if kernels.is_empty() {
            return;
        }
        println!("| Kernel | C, seconds | Native | In `on:do:` |\n|---|---|---|---|");
        let (plain, handled): (Vec<f64>, Vec<f64>) = kernels.iter().map(|kernel| self.native_kernel(kernel)).unzip();
        println!("| **Geometric mean** | | {:.2} | {:.2} |\n", geometric_mean(&plain), geometric_mean(&handled));
    }

    /// Prints a row, and answers the ratios of CPU time without and with a handler.
    fn native_kernel(&self, kernel: &Path) -> (f64, f64) {
        let native =
            |name| self.build(name, &[kernel, &source(&format!("{name}.sysmel")), "--backend=native".as_ref()]);
        let twin = self.build_twin(&source("twin.c"), &[format!("-DKERNEL={:?}", kernel.with_extension("c"))]);
        let mut commands = [twin, native("plain"), native("handled")];
        commands.iter_mut().for_each(|command| _ = command.arg(kernel_size(kernel)));
        let [in_c, plain, handled] = self.race(commands).map(|run| run.seconds);
        let name = kernel.file_stem().unwrap().display();
        println!("| {name} | {in_c:.2} | {:.2} | {:.2} |", plain / in_c, handled / in_c);
        (plain / in_c, handled / in_c)
    }

    pub fn compile_speed(&self) {
        if !self.wants("compile speed") {
            return;
        }
        let (hello, large) = (source("hello.sysmel"), self.scratch.path().join("compiled.sysmel"));
        // Only what is reached is compiled, and `main` reaches few of the copies.
        fs::write(&large, generated_program(LINES).replace("function work_", "public externC function work_")).unwrap();
        println!("| Compile speed | Native, ms | Through gcc, ms | Ratio |\n|---|---|---|---|");
        for level in ["-O0", "-O2"] {
            self.compare_back_ends(&format!("`run {level}` of hello world"), |smelt| {
                smelt.args(["run", level]).arg(&hello)
            });
        }
        for level in ["-O0", "-O2"] {
            self.compare_back_ends(&format!("`build {level}` of {LINES} lines"), |smelt| {
                smelt.args(["build", level, "-o"]).arg(self.scratch.path().join("compiled")).arg(&large)
            });
        }
        println!();
    }

    fn compare_back_ends(&self, name: &str, add_arguments: impl Fn(&mut Command) -> &mut Command) {
        let commands = ["native", "c"].map(|backend| {
            let mut command = smelt();
            add_arguments(&mut command).args(["--cc", "gcc", "--backend", backend]);
            command
        });
        let [native, through_c] = self.race(commands).map(|run| run.seconds * 1000.0);
        println!("| {name} | {native:.0} | {through_c:.0} | {:.2} |", native / through_c);
    }
}
