//! Typed kernels through C: their speed, and how much their C is like their twins'.

use crate::{Bench, geometric_mean, kernel_size, smelt, source};
use std::fs;
use std::path::Path;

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

impl Bench {
    pub fn kernels(&self) {
        let kernels = self.programs_in("kernels", "kernels");
        if kernels.is_empty() {
            return;
        }
        println!(
            "| Kernel | C, seconds | Plain | In `on:do:` | Lines | Loops | `goto` |\n|---|---|---|---|---|---|---|"
        );
        let (plain, handled): (Vec<f64>, Vec<f64>) = kernels.iter().map(|kernel| self.kernel(kernel)).unzip();
        self.headline("Typed kernels through C, checks on", "gcc -O2", geometric_mean(&plain), 1.0);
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
}
