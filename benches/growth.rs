//! What ten times the source costs the compiler.

use crate::{Bench, Run, generated_program, smelt};
use std::fs;

/// A name, the smaller size, and a program of any size.
type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 5] = [
    ("many functions, in lines", 5_000, generated_program),
    ("one function, in statements", 500, huge_function),
    ("many classes", 200, many_classes),
    ("nested macros, in levels", 90, nested_macros),
    ("an image, in objects", 10_000, large_image),
];
const COMMANDS: [&[&str]; 3] = [
    &["check"],
    &["build", "--timings", "--emit", "c", "-o", "grown-c"],
    &["build", "--timings", "--emit", "asm", "--backend", "native", "-o", "grown.s"],
];

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn in_main(statements: &str) -> String {
    format!(
        "function main(all: Array) := {{\nlet n := all size asInt32.\nlet t mutable := n.\n{statements}printLine(t)\n}}.\n"
    )
}

fn huge_function(statements: usize) -> String {
    in_main(&each(statements, |i| match i % 5 {
        0 => format!("let v{i} := t * 3 + {i}."),
        1 => format!("if: t % 7 = 3 then: {{ t := t + v{} }} else: {{ t := t - n }}.", i - 1),
        2 => format!("0 until: n do: {{:i | t := t * 5 + i + v{}}}.", i / 10 * 5),
        3 => format!("let a{i} := Array new: n + {i}."),
        _ => format!("printLine(a{} first, t).", i - 1),
    }))
}

fn many_classes(count: usize) -> String {
    let classes = each(count, |i| {
        let parent = if i == 0 { "Base".into() } else { format!("C{}", i / 4) };
        format!(
            "class C{i} superclass: {parent}; definition: {{ public field next{i}. \
             override method run: x := next{i} isNil ifTrue: x + {i} ifFalse: (next{i} run: x + 1) }}.\n\
             chain := C{i} new next{i}: chain; yourself."
        )
    });
    format!(
        "class Base definition: {{ virtual method run: x := x }}.\nglobal chain mutable => AnyValue := nil.\n\
         {classes}function main() := printLine(chain run: 1).\n"
    )
}

fn nested_macros(levels: usize) -> String {
    let statements = each(10, |_| format!("t := {}t{}.", "step(".repeat(levels), ")".repeat(levels)));
    format!("macro function step(x) := ``({{ let v := `,x. v * v + 1 }}).\n{}", in_main(&statements))
}

fn large_image(objects: usize) -> String {
    format!(
        "let all := (0 until: {}) collect: {{:i | i printString -> i}}.\nfunction main() := printLine(all).\n",
        objects / 2
    )
}

/// The stages that `--timings` lists, with their milliseconds.
fn stages(run: &Run) -> impl Iterator<Item = (&str, f64)> {
    let rows = run.errors.lines().filter_map(|line| line.trim_start().split_once(" ms  "));
    rows.filter(|(_, name)| !name.starts_with(' ') && *name != "in all")
        .map(|(time, name)| (name, time.parse().unwrap()))
}

impl Bench {
    pub fn growth(&self) {
        let shapes: Vec<_> = SHAPES.iter().filter(|shape| self.wants(&format!("growth/{}", shape.0))).collect();
        if shapes.is_empty() {
            return;
        }
        println!("| Source | From | `check` | To C | Native | The stage that grows most |\n|---|---|---|---|---|---|");
        shapes.into_iter().for_each(|shape| self.grow(shape));
        println!();
    }

    fn grow(&self, &(name, size, program): &Shape) {
        let files = [size, size * 10].map(|size| {
            let file = self.scratch.path().join(format!("grown{size}.sysmel"));
            fs::write(&file, program(size)).unwrap();
            file
        });
        let runs = COMMANDS.map(|arguments| {
            self.race(files.each_ref().map(|file| {
                let mut command = smelt();
                command.current_dir(self.scratch.path()).args(arguments).arg(file);
                command
            }))
        });
        let cells = runs.each_ref().map(|[small, large]| {
            format!("{:.1}, {:.1}", large.seconds / small.seconds, large.peak_bytes as f64 / small.peak_bytes as f64)
        });
        let pairs = runs.iter().flat_map(|[small, large]| stages(small).zip(stages(large)));
        let ratios = pairs.map(|((stage, small), (_, large))| (stage, large / small));
        let (stage, ratio) = ratios.max_by(|one, other| one.1.total_cmp(&other.1)).expect("a build has stages");
        println!("| {name} | {size} | {} | {ratio:.1}, {stage} |", cells.join(" | "));
    }
}
