//! The memory of Rust and of tree-sitter.
//!
//! Trees are made of small blocks, which mimalloc keeps together and hands out faster than C's `malloc` does. When
//! there is none left the command ends as it does for any error, where both would abort.

use crate::compile::inputs;
use crate::terminal::console;
use mimalloc::{MiMalloc, sys};
use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::io::{self, Write};
use std::process;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: each method is mimalloc's, under the same contract, and one that gets no memory does not return.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract.
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract.
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the contract, and the block is mimalloc's.
        granted(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract, and the block is mimalloc's.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// It must come before any other use of tree-sitter, and before any other thread.
pub fn serve_tree_sitter() {
    unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
        // SAFETY: it takes any size.
        granted(unsafe { sys::mi_malloc(size) })
    }
    unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
        // SAFETY: it takes any sizes.
        granted(unsafe { sys::mi_calloc(count, size) })
    }
    unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
        // SAFETY: tree-sitter passes null, or a block from one of these three.
        granted(unsafe { sys::mi_realloc(block, size) })
    }
    // SAFETY: the four are of one family, align as `malloc` does and never answer null. `main` calls this first.
    unsafe { tree_sitter::set_allocator(Some(tree_sitter::Allocator { malloc, calloc, realloc, free: sys::mi_free })) }
}

#[inline]
fn granted<T>(block: *mut T) -> *mut T {
    if block.is_null() { give_up() } else { block }
}

/// It allocates nothing.
#[cold]
fn give_up() -> ! {
    console::flush_unless_busy();
    let _ = match inputs::LATEST.try_lock().as_deref() {
        Ok(Some(path)) => writeln!(io::stderr(), "error: out of memory while compiling `{}`", path.display()),
        _ => writeln!(io::stderr(), "error: out of memory"),
    };
    process::exit(1)
}
