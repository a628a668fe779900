//! Tells gdb and perf of loaded code, since it is in no file for them to read.

use super::Loaded;
use crate::Compiled;
use crate::file::object_file_at;
use smelt_tast::Program;
use std::error::Error;
use std::fs::File;
use std::io::Write;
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
        // perf sets this for the command that it runs. The profile is only poorer if the file cannot be written.
        if env::var_os("PERF_BUILDID_DIR").is_some() {
            let _ = self.write_perf_map(compiled);
        }
        if debug.is_some() {
            register(object_file_at(compiled, debug, |section| self.starts[section as usize] as u64)?.leak());
        }
        Ok(())
    }

    fn write_perf_map(&self, Compiled { module, functions, .. }: &Compiled) -> std::io::Result<()> {
        let mut lines = Vec::new();
        for code in functions {
            let address = self.address(code.symbol).unwrap_or_default();
            writeln!(lines, "{address:x} {:x} {}", code.bytes.len(), module.symbols[code.symbol].name)?;
        }
        // perf looks nowhere else. The folder is everyone's, so no file that is there already is trusted.
        File::create_new(format!("/tmp/perf-{}.map", process::id()))?.write_all(&lines)
    }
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
