//! Code that is made at run time: the example JIT against its interpreter, and what it costs to compile.

use crate::{Bench, MEGABYTE, ROUNDS, smelt, source};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

/// Each with an argument that keeps the interpreter busy for about a second.
const PROGRAMS: [(&str, &str); 3] = [("fibonacci", "37"), ("collatz", "250000"), ("sieve", "12000")];

fn example(name: &str) -> PathBuf {
    source("../examples/jit").join(name)
}

impl Bench {
    pub fn jit(&self) {
        if !self.wants("staging/jit") {
            return;
        }
        println!("| Bytecode | C, seconds | Interpreter | Speed of the JIT |\n|---|---|---|---|");
        let machine = self.build("jit", &[&example("jit.sysmel")]);
        let twin = self.build_twin(&source("jit/interpreter.c"), &[]);
        for (name, size) in PROGRAMS {
            let in_mode = |mode: &str| {
                let mut command = Command::new(machine.get_program());
                command.env("SMELT_COMPILER", smelt().get_program());
                command.args([mode, size]).arg(example(name).with_extension("stack"));
                command
            };
            let listing = self.scratch.path().join("listing");
            fs::write(&listing, self.measure(&mut in_mode("list")).output).unwrap();
            let mut in_c = Command::new(twin.get_program());
            in_c.arg(size).arg(listing);
            let [in_c, interpreted, _] =
                self.race([in_c, in_mode("interpret"), in_mode("compile")]).map(|run| run.seconds);
            // The compiler's process is in no CPU time here, so the JIT is charged all that passes.
            let elapsed = (0..ROUNDS).map(|_| {
                let start = Instant::now();
                self.measure(&mut in_mode("compile"));
                start.elapsed().as_secs_f64()
            });
            let compiled = elapsed.fold(f64::INFINITY, f64::min);
            println!("| {name} | {in_c:.2} | {:.2} | {:.1} |", interpreted / in_c, interpreted / compiled);
        }
        println!();
    }

    fn compile_often(&self, times: u32, is_built: bool) -> crate::Run {
        let file = source("jit/latency.sysmel");
        let mut command = if is_built { self.build("latency", &[&file]) } else { smelt() };
        if !is_built {
            command.arg("run").arg(file).arg("--");
        }
        self.measure(command.env("SMELT_COMPILER", smelt().get_program()).arg(times.to_string()))
    }

    pub fn compile_latency(&self) -> String {
        let [in_process, built] = [false, true].map(|is_built| self.compile_often(2_000, is_built).output);
        format!("{} µs under `run`, {} µs in an executable", in_process.trim(), built.trim())
    }

    pub fn compile_memory(&self) -> String {
        let [few, many] = [10_000, 100_000].map(|times| self.compile_often(times, false).peak_bytes as f64 / MEGABYTE);
        format!("{many:.0} MB at its peak, and {few:.0} MB for a tenth as many")
    }
}
