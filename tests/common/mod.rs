//! Runs commands for the tests, with a limit on time.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use wait_timeout::ChildExt;

/// It only ends a hang, so it is far above what any test needs.
const TIME_LIMIT: Duration = Duration::from_secs(180);

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal or the time limit ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The compiler under test, unaffected by the developer's own settings and cache.
pub fn smelt(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smelt"));
    command.current_dir(folder).env("SMELT_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    command.env("SMELT_VERIFY", "1");
    for variable in ["CC", "CFLAGS", "RUST_BACKTRACE", "SMELT_DUMP_AFTER", "SMELT_GC_STRESS"] {
        command.env_remove(variable);
    }
    command
}

/// Says that a check is left out, past the harness, which hides what a test prints.
#[allow(dead_code, reason = "not every suite needs a tool")]
pub fn skip(tool: &str, reason: &str) {
    writeln!(std::io::stderr(), "skipped a check with {tool}, which {reason}").expect("stderr is open");
}

#[allow(dead_code, reason = "not every suite needs a tool")]
pub fn is_installed(tool: &str) -> bool {
    which::which(tool).inspect_err(|_| skip(tool, "is not installed")).is_ok()
}

pub fn run(command: &mut Command, input: &[u8]) -> Outcome {
    run_within(TIME_LIMIT, command, input)
}

pub fn run_within(limit: Duration, command: &mut Command, input: &[u8]) -> Outcome {
    let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
    stdin.write_all(input).unwrap();
    stdin.rewind().unwrap();
    command.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let status = child.wait_timeout(limit).unwrap().unwrap_or_else(|| {
        child.kill().unwrap();
        child.wait().unwrap()
    });
    Outcome { status: status.code(), stdout: contents(stdout), stderr: contents(stderr) }
}

fn contents(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
