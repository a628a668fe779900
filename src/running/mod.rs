//! Programs that run in this process, and the code that any running program has compiled.

pub mod code_server;
#[cfg_attr(not(target_os = "linux"), path = "no_memory.rs")]
#[allow(unsafe_code)]
pub mod memory;
