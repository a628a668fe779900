//! The collector.

use crate::{Bench, MEGABYTE, source};

impl Bench {
    pub fn binary_trees(&self) -> String {
        let file = source("heap/binary_trees.sysmel");
        let mut commands = [self.build_twin(&file.with_extension("c"), &[]), self.build("trees", &[&file])];
        commands.iter_mut().for_each(|command| _ = command.arg("18"));
        let [in_c, managed] = self.race(commands);
        let (time, memory) = (managed.seconds / in_c.seconds, managed.peak_bytes as f64 / in_c.peak_bytes as f64);
        self.headline("binary-trees at depth 18", "malloc and free", time, 0.5);
        format!("{time:.2} of the {:.2} s that malloc and free take, in {memory:.2} of their memory", in_c.seconds)
    }

    pub fn churn(&self) -> String {
        let run = self.measure(self.build("churn", &[&source("heap/churn.sysmel")]).args(["100", "10000"]));
        format!("{:.0} MB at its peak, in {:.1} s", run.peak_bytes as f64 / MEGABYTE, run.seconds)
    }

    /// Both heaps are larger than a cache, and each is replaced five times over.
    pub fn heap_growth(&self) -> String {
        let [small, large] = [["50", "250"], ["500", "2500"]].map(|megabytes| {
            self.measure(
                self.build("churn", &[&source("heap/churn.sysmel")]).args(megabytes).env("SMELT_GC_STATS", "1"),
            )
        });
        let [short, long] = [&small, &large].map(|run| {
            let pause = run.errors.lines().find_map(|line| line.strip_suffix(" at the longest")?.rsplit(", ").next());
            pause.expect("the statistics give the longest pause")
        });
        format!(
            "{:.1} times the time and {:.1} times the memory. The longest pause is {short} with 50 MB, and {long} with 500 MB.",
            large.seconds / small.seconds,
            large.peak_bytes as f64 / small.peak_bytes as f64,
        )
    }
}
