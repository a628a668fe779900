//! Tells gdb and perf of loaded code, since it is in no file for them to read.

use super::Loaded;
use crate::Compiled;
use crate::file::object_file_at;
use crate::module::SymbolId;
use smelt_tast::{Program, Table};
use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::sync::{Mutex, PoisonError};
use std::{env, hint, process, ptr};

/// gdb's interface for generated code: it reads these two records, and stops in the function below.
#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    changed: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    size: u64,
}

const REGISTER: u32 = 1;

#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: 1, action: 0, changed: ptr::null_mut(), first: ptr::null_mut() };

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    hint::black_box(&raw const __jit_debug_descriptor);
}

impl Loaded {
    /// Names the functions to perf, if it is recording. With the program, it also describes all of it to gdb for good.
    pub fn announce(&self, compiled: &Compiled, debug: Option<&Program>) -> Result<(), Box<dyn Error>> {
        tell_perf(process::id(), compiled, &self.addresses);
        if debug.is_some() {
            register(object_file_at(compiled, debug, |section| self.starts[section as usize] as u64)?.leak());
        }
        Ok(())
    }
}

/// Names the functions of a process to perf, if it is recording.
pub(super) fn tell_perf(process: u32, compiled: &Compiled, addresses: &Table<SymbolId, Option<usize>>) {
    // perf sets this for the command that it runs. The profile is only poorer if the file cannot be written.
    if env::var_os("PERF_BUILDID_DIR").is_some() {
        let _ = extend_perf_map(process, compiled, addresses);
    }
}

fn extend_perf_map(process: u32, compiled: &Compiled, addresses: &Table<SymbolId, Option<usize>>) -> io::Result<()> {
    let mut lines = Vec::new();
    for code in &compiled.functions {
        let (address, name) = (addresses[code.symbol].unwrap_or_default(), &compiled.module.symbols[code.symbol].name);
        writeln!(lines, "{address:x} {:x} {name}", code.bytes.len())?;
    }
    // perf looks nowhere else. The folder is everyone's, so only a plain file of the user's own is trusted.
    let (path, flags) = (format!("/tmp/perf-{process}.map"), libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let mut map = File::options().append(true).create(true).custom_flags(flags).open(path)?;
    // SAFETY: it only reads a setting.
    let (facts, user) = (map.metadata()?, unsafe { libc::geteuid() });
    if facts.is_file() && facts.nlink() == 1 && facts.uid() == user { map.write_all(&lines) } else { Ok(()) }
}

fn register(file: &'static [u8]) {
    static LIST: Mutex<()> = Mutex::new(());
    let _held = LIST.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the lock guards the descriptor and its entries, which are never freed.
    unsafe {
        let next = __jit_debug_descriptor.first;
        let entry = Entry { next, previous: ptr::null_mut(), file: file.as_ptr(), size: file.len() as u64 };
        let entry = Box::into_raw(Box::new(entry));
        if let Some(next) = next.as_mut() {
            next.previous = entry;
        }
        __jit_debug_descriptor = Descriptor { version: 1, action: REGISTER, changed: entry, first: entry };
    }
    __jit_debug_register_code();
}
