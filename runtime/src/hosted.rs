//! The runtime as code linked into the compiler, for programs that run in its process.

use std::ffi::{CString, OsString, c_char, c_int};
use std::os::fd::{IntoRawFd, OwnedFd};
use std::ptr;

/// Takes a request, and answers a reply that lasts until the next. Each starts with its length.
pub type CodeServer = extern "C" fn(request: *const u8) -> *const u8;

unsafe extern "C" {
    static mut smelt_code_server: Option<CodeServer>;
    fn smelt_hosted_find(name: *const c_char) -> usize;
    fn smelt_hosted_run(main: usize, count: c_int, arguments: *mut *mut c_char, input: c_int) -> !;
}

/// The address of a function of the runtime, or of one that no shared libc has.
pub fn find(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: it only compares the text with a constant table.
    Some(unsafe { smelt_hosted_find(name.as_ptr()) }).filter(|&address| address != 0)
}

/// Has a program ask this function, and no other process, to compile its code.
pub fn serve_code_by(server: CodeServer) {
    // SAFETY: only a running program reads it, and `run` never returns.
    unsafe { smelt_code_server = Some(server) }
}

/// Calls C's `main`, and ends the process with its result. `input` takes the place of standard input.
///
/// # Safety
/// `main` must be the address of such a function, and all that it does is on the caller's account.
pub unsafe fn run(main: usize, arguments: Vec<OsString>, input: Option<OwnedFd>) -> ! {
    let text = |argument: OsString| CString::new(argument.into_encoded_bytes()).unwrap_or_default().into_raw();
    let count = arguments.len() as c_int;
    let mut arguments: Vec<*mut c_char> = arguments.into_iter().map(text).chain([ptr::null_mut()]).collect();
    // SAFETY: the arguments are as C wants them, and are never freed.
    unsafe { smelt_hosted_run(main, count, arguments.as_mut_ptr(), input.map_or(-1, IntoRawFd::into_raw_fd)) }
}
