//! Runs Apple's convention for AArch64 against clang's, by respelling both halves' assembly for Linux.

use crate::signature::Batch;
use crate::targets::Target;
use crate::{SIGNATURES_PER_SEED, c, common, succeed, sysmel};
use libtest_mimic::Failed;
use regex::Regex;
use std::fs;
use std::path::Path;
use std::process::Command;

pub const TARGET: Target = Target {
    triple: "aarch64-apple-darwin",
    backend: "native",
    runner: Some(&["qemu-aarch64"]),
    tools: &["aarch64-linux-gnu-gcc", "qemu-aarch64", "clang"],
};

/// Patterns of Mach-O's assembly, each with what ELF's has in its place.
const SPELLINGS: &[(&str, &str)] = &[
    (r#"([\w.$]+|"[^"]*")@GOTPAGEOFF"#, ":got_lo12:$1"),
    (r#"([\w.$]+|"[^"]*")@GOTPAGE"#, ":got:$1"),
    (r#"([\w.$]+|"[^"]*")@PAGEOFF"#, ":lo12:$1"),
    (r"@PAGE|\.loh .*", ""),
    (r"\.section __\w+,__const", ".data"),
    (r"\.zerofill __DATA,__bss,(.*),(\d+),(\d+)", ".bss\n.p2align $3\n$1: .zero $2"),
    (r#"(?m)^_|^(\t(?:\.globl|bl|adrp|ldr) (?:.*[ :])?"?|\tadd .*:"?)_"#, "$1"),
];

pub fn check_seed(seed: u64) -> Result<(), Failed> {
    let (batch, folder) = (Batch::draw(seed, SIGNATURES_PER_SEED), tempfile::tempdir()?);
    let folder = folder.path();
    fs::write(folder.join("half.sysmel"), sysmel::text(&batch))?;
    fs::write(folder.join("half.c"), c::text(&batch))?;
    fs::write(folder.join("reports.c"), c::REPORTS)?;
    // This triple keeps the convention, and gives ELF's directives.
    let mut clang = Command::new("clang");
    clang.args(["--target=arm64-apple-macos11-elf", "-mcpu=generic", "-ffreestanding", "-fno-stack-protector"]);
    succeed(clang.current_dir(folder).args(["-O1", "-w", "-S", "half.c", "-o", "theirs.s"]))?;
    assemble(folder, "theirs.s")?;
    for level in ["-O0", "-O2"] {
        let mut smelt = common::smelt(folder);
        smelt.args(["build", "half.sysmel", level, "--emit", "asm", "-o", "ours.s", "--no-stack-guard"]);
        succeed(smelt.args(["--target", TARGET.triple]))?;
        assemble(folder, "ours.s")?;
        succeed(Command::new(TARGET.tools[0]).current_dir(folder).args([
            "-static",
            "ours.o",
            "theirs.o",
            "reports.c",
        ]))?;
        let output = succeed(&mut TARGET.command(&folder.join("a.out")))?;
        if output != batch.output() {
            return Err(format!("{level} printed\n{output}and not\n{}", batch.output()).into());
        }
    }
    Ok(())
}

fn assemble(folder: &Path, file: &str) -> Result<(), Failed> {
    let mut text = fs::read_to_string(folder.join(file))?;
    for (pattern, spelling) in SPELLINGS {
        text = Regex::new(pattern)?.replace_all(&text, *spelling).into_owned();
    }
    fs::write(folder.join(file), text)?;
    succeed(Command::new("clang").current_dir(folder).args(["--target=aarch64-linux-gnu", "-c", file]))?;
    Ok(())
}
