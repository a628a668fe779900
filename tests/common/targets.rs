//! The targets that the tests build for, and how a program for each is run here.

use libtest_mimic::{Failed, Trial};
use std::path::Path;
use std::process::Command;

pub struct Target {
    pub triple: &'static str,
    pub backend: &'static str,
    /// What `env` takes before an executable's path. `None` is for Mach-O, which nothing here can run.
    pub runner: Option<&'static [&'static str]>,
    /// The programs and folders that must be installed. Where programs run, the first is the C compiler.
    pub tools: &'static [&'static str],
}

/// Wine takes seconds to start unless its server lingers, and Debian's finds that server through `$TMPDIR`. The lock
/// lets one test set up the prefix while the others wait.
const WINE: &[&str] = &[
    concat!("WINEPREFIX=", env!("CARGO_TARGET_TMPDIR"), "/wine"),
    concat!("TMPDIR=", env!("CARGO_TARGET_TMPDIR")),
    "WINEDEBUG=-all",
    "WINEDLLOVERRIDES=winemenubuilder.exe,mscoree,mshtml=",
    "sh",
    "-c",
    r#"mkdir -p "$WINEPREFIX"; flock -o "$TMPDIR/wine.lock" sh -c 'wineserver -p20 && wineboot'; exec wine "$0" "$@""#,
];
const NODE: &[&str] = &[
    "node",
    "--no-warnings",
    "--no-turbo-fast-api-calls",
    "--stack-size=7000",
    concat!(env!("CARGO_MANIFEST_DIR"), "/examples/wasi/run.mjs"),
];
const MACH_O_TOOLS: &[&str] = &["ld64.lld-14", "llvm-dwarfdump"];

pub const FOREIGN: &[Target] = &[
    Target {
        triple: "aarch64-unknown-linux-gnu",
        backend: "native",
        runner: Some(&["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]),
        tools: &["aarch64-linux-gnu-gcc", "qemu-aarch64"],
    },
    Target {
        triple: "x86_64-pc-windows-gnu",
        backend: "native",
        runner: Some(WINE),
        tools: &["x86_64-w64-mingw32-gcc", "wine"],
    },
    Target { triple: "aarch64-apple-darwin", backend: "native", runner: None, tools: MACH_O_TOOLS },
    Target { triple: "x86_64-apple-darwin", backend: "native", runner: None, tools: MACH_O_TOOLS },
    through_c(
        "aarch64-unknown-linux-gnu",
        &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
        &["aarch64-linux-gnu-gcc", "qemu-aarch64"],
    ),
    through_c(
        "i686-unknown-linux-gnu",
        &["qemu-i386", "-L", "/usr/i686-linux-gnu"],
        &["i686-linux-gnu-gcc", "qemu-i386"],
    ),
    through_c(
        "m68k-unknown-linux-gnu",
        &["qemu-m68k", "-L", "/usr/m68k-linux-gnu"],
        &["m68k-linux-gnu-gcc", "qemu-m68k"],
    ),
    through_c(
        "powerpc-unknown-linux-gnu",
        &["qemu-ppc", "-L", "/usr/powerpc-linux-gnu"],
        &["powerpc-linux-gnu-gcc", "qemu-ppc"],
    ),
    through_c(
        "riscv64-unknown-linux-gnu",
        &["qemu-riscv64", "-L", "/usr/riscv64-linux-gnu"],
        &["riscv64-linux-gnu-gcc", "qemu-riscv64"],
    ),
    through_c(
        "s390x-unknown-linux-gnu",
        &["qemu-s390x", "-L", "/usr/s390x-linux-gnu"],
        &["s390x-linux-gnu-gcc", "qemu-s390x"],
    ),
    through_c("wasm32-wasi", NODE, &["clang", "wasm-ld", "node", "/usr/lib/wasm32-wasi"]),
    through_c("x86_64-w64-mingw32", WINE, &["x86_64-w64-mingw32-gcc", "wine"]),
];

const fn through_c(triple: &'static str, runner: &'static [&'static str], tools: &'static [&'static str]) -> Target {
    Target { triple, backend: "c", runner: Some(runner), tools }
}

impl Target {
    pub fn missing_tool(&self) -> Option<&'static str> {
        self.tools.iter().copied().find(|tool| which::which(tool).is_err() && !Path::new(tool).is_dir())
    }

    /// If a tool is missing, the test is ignored and its name says why.
    #[allow(dead_code, reason = "a generated program is one test for several targets")]
    pub fn trial(&self, what: &str, check: impl FnOnce() -> Result<(), Failed> + Send + 'static) -> Trial {
        let name = format!("{} {} {what}", self.triple, self.backend);
        match self.missing_tool() {
            Some(tool) => Trial::test(format!("{name}, as {tool} is not installed"), check).with_ignored_flag(true),
            None => Trial::test(name, check),
        }
    }

    pub fn command(&self, executable: &Path) -> Command {
        let mut command = Command::new("env");
        command.args(self.runner.expect("a target that can run")).arg(executable);
        command
    }
}
