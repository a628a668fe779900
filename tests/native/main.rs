//! The native back end as its users meet it. The golden tests hold each program's output to it.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

#[path = "../common/mod.rs"]
mod common;
mod debugging;
mod files;
mod memory;
#[path = "../common/project.rs"]
mod project;

const HELLO: &str = r#"public function main() => Int32 := { printLine("hello"). 0 }."#;

/// Whether all the tools are installed. If not, it names the test as skipped.
fn has(tools: &[&str]) -> bool {
    tools.iter().all(|tool| common::is_installed(tool))
}
