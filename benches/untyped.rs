//! Untyped programs against Node.

use crate::{Bench, geometric_mean};
use std::path::Path;
use std::process::Command;

impl Bench {
    pub fn untyped(&self) {
        let programs = self.programs_in("untyped", "untyped");
        if programs.is_empty() {
            return;
        }
        println!("| Untyped program | Node, seconds | Through C | Native |\n|---|---|---|---|");
        let (in_c, native): (Vec<f64>, Vec<f64>) = programs.iter().map(|program| self.against_node(program)).unzip();
        self.headline("Untyped programs through C", "Node", geometric_mean(&in_c), 0.8);
        self.headline("Untyped programs, native", "Node", geometric_mean(&native), 1.0);
        println!("| **Geometric mean** | | {:.2} | {:.2} |\n", geometric_mean(&in_c), geometric_mean(&native));
    }

    /// Prints a row, and answers the ratios of CPU time through C and natively.
    fn against_node(&self, program: &Path) -> (f64, f64) {
        let mut twin = Command::new("node");
        twin.arg(program.with_extension("js"));
        let commands = [twin, self.build("untyped", &[program]), self.build_native("native", &[program])];
        let [node, in_c, native] = self.race(commands).map(|run| run.seconds);
        let name = program.file_stem().unwrap().display();
        println!("| {name} | {node:.2} | {:.2} | {:.2} |", in_c / node, native / node);
        (in_c / node, native / node)
    }
}
