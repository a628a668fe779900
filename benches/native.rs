//! The native back end: the kernels against gcc's code, and how fast it compiles against gcc.

use crate::{Bench, copies, geometric_mean, kernel_size, smelt, source};
use std::fs;
use std::path::Path;
use std::process::Command;

const LINES: usize = 24_000;

impl Bench {
    pub fn native_kernels(&self) {
        let kernels = self.programs_in("kernels", "native");
        if kernels.is_empty() {
            return;
        }
        println!("| Kernel | C, seconds | Native | In `on:do:` |\n|---|---|---|---|");
        let (plain, handled): (Vec<f64>, Vec<f64>) = kernels.iter().map(|kernel| self.native_kernel(kernel)).unzip();
        self.headline("Typed kernels, native", "gcc -O2", geometric_mean(&plain), 1.15);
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
        println!("| Compile speed | Peer | Its time, ms | Native |\n|---|---|---|---|");
        let executable = self.scratch.path().join("compiled");
        let (mut run, mut twin) = (smelt(), Command::new("sh"));
        run.arg("run").arg(source("hello.sysmel"));
        twin.args(["-c", r#"gcc -O2 "$0" -o "$1" && "$1""#]).arg(source("hello.c")).arg(&executable);
        let [in_c, native] = self.race([twin, run]).map(|run| run.seconds);
        self.headline("`smelt run` of hello world", "gcc -O2, then running it", native / in_c, 0.5);
        println!("| `run` of hello world | gcc -O2, then running it | {:.0} | {:.2} |", in_c * 1000.0, native / in_c);

        let [large, twin] = [
            ("sysmel", "function work_0(n: Int32) => Int32 := n.", "public function main() => Void := work_1(30)."),
            ("c", "int work_0(int n) { return n; }", "int main(void) { work_1(30); }"),
        ]
        .map(|(extension, first, last)| {
            let file = self.scratch.path().join("compiled").with_extension(extension);
            fs::write(&file, format!("{first}\n{}{last}\n", copies(&format!("build/unit.{extension}"), LINES).0))
                .unwrap();
            file
        });
        let mut gcc = Command::new("gcc");
        gcc.arg("-O0").arg(twin).arg("-o").arg(&executable);
        let [plain, optimized] = ["-O0", "-O2"].map(|level| {
            let mut command = smelt();
            command.args(["build", "--backend", "native", "--cc", "gcc", level, "-o"]).arg(&executable).arg(&large);
            command
        });
        let [in_c, plain, optimized] = self.race([gcc, plain, optimized]).map(|run| run.seconds);
        for (level, seconds, goal) in [("-O0", plain, 0.06), ("-O2", optimized, 0.25)] {
            self.headline(&format!("Native {level} build of 24,000 lines"), "gcc -O0", seconds / in_c, goal);
            println!("| `build {level}` of {LINES} lines | gcc -O0 | {:.0} | {:.2} |", in_c * 1000.0, seconds / in_c);
        }
        println!();
    }
}
