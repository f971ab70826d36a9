//! mimalloc, by its shortest way.
//!
//! The `mimalloc` crate asks for aligned memory every time, and past the smallest sizes that allocates too much and
//! trims it. Nearly all requests need no more alignment than any block has.

#![allow(unsafe_code)] // An allocator is unsafe to implement. This one only chooses between mimalloc's functions.

use std::alloc::{GlobalAlloc, Layout};

use libmimalloc_sys::{mi_free, mi_malloc, mi_malloc_aligned, mi_realloc, mi_realloc_aligned, mi_zalloc_aligned};

const USUAL_ALIGNMENT: usize = size_of::<usize>();

/// The crate has no name for this option.
const PURGE_DELAY_MS: libmimalloc_sys::mi_option_t = 15;

pub struct Allocator;

/// By default freed memory is kept for a second, in which large calls free as much again as `--max-memory` allows.
pub fn give_memory_back_soon() {
    unsafe { libmimalloc_sys::mi_option_set_default(PURGE_DELAY_MS, 10) }
}

unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (size, alignment) = (layout.size(), layout.align());
        unsafe { if alignment <= USUAL_ALIGNMENT { mi_malloc(size) } else { mi_malloc_aligned(size, alignment) } }
            .cast()
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { mi_zalloc_aligned(layout.size(), layout.align()) }.cast()
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let (block, alignment) = (block.cast(), layout.align());
        unsafe {
            if alignment <= USUAL_ALIGNMENT {
                mi_realloc(block, size)
            } else {
                mi_realloc_aligned(block, size, alignment)
            }
        }
        .cast()
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        unsafe { mi_free(block.cast()) }
    }
}
