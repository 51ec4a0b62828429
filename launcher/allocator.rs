//! Gives large buffers huge pages.
//!
//! A long wave fills megabytes of fresh memory, and faulting that in 4 KiB at a time takes nearly as
//! long as decoding it. The allocator crates that would do this either cannot be used across a `fork`,
//! which AMD's decoder needs, or take minutes to build.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// The system's allocator for all but large blocks, which each get a mapping.
pub struct HugePages;

/// The length of a block's own mapping, if it has one. Linux aligns a mapping of whole huge pages.
fn mapped_length(size: usize, align: usize) -> Option<usize> {
    (size >= HUGE_PAGE && align <= PAGE).then(|| size.next_multiple_of(HUGE_PAGE))
}

fn block_or_null(mapping: *mut libc::c_void) -> *mut u8 {
    if mapping == libc::MAP_FAILED { null_mut() } else { mapping.cast() }
}

fn map_zeros(length: usize) -> *mut u8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping overlaps nothing, and advice changes no content. Refused advice does no harm.
    unsafe {
        let block = block_or_null(libc::mmap(null_mut(), length, access, kind, -1, 0));
        if !block.is_null() {
            libc::madvise(block.cast(), length, libc::MADV_HUGEPAGE);
        }
        block
    }
}

// SAFETY: a block's layout alone decides whether it is a mapping or the system's, so each goes back
// where it came from. A mapping is aligned to a page, and at least as long as the block.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        mapped_length(layout.size(), layout.align())
            .map_or_else(|| unsafe { System.alloc(layout) }, map_zeros)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        let small = || unsafe { System.alloc_zeroed(layout) };
        mapped_length(layout.size(), layout.align()).map_or_else(small, map_zeros)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `block` was allocated here with this layout.
        unsafe {
            match mapped_length(layout.size(), layout.align()) {
                Some(length) => _ = libc::munmap(block.cast(), length),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: `block` was allocated here with this layout, and `size` makes a valid one.
        unsafe {
            match [layout.size(), size].map(|size| mapped_length(size, layout.align())) {
                [None, None] => System.realloc(block, layout, size),
                [Some(old), Some(new)] => {
                    block_or_null(libc::mremap(block.cast(), old, new, libc::MREMAP_MAYMOVE))
                }
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_keeps_its_content_as_it_grows_and_shrinks_across_the_threshold() {
        let sizes = [100, HUGE_PAGE - 1, HUGE_PAGE, HUGE_PAGE + 1, 5 * HUGE_PAGE, HUGE_PAGE, 7];
        let pattern: Vec<u8> = (1..=251).collect::<Vec<_>>().repeat(5 * HUGE_PAGE / 250);
        let mut buffer = Vec::new();
        for size in sizes {
            buffer.reserve_exact(size.saturating_sub(buffer.len()));
            buffer.extend_from_slice(&pattern[buffer.len().min(size)..size]);
            buffer.truncate(size);
            buffer.shrink_to_fit();
            assert!(buffer == pattern[..size], "{size}");
        }
    }

    #[test]
    fn an_impossible_size_is_refused_and_the_buffer_stays() {
        let mut buffer = vec![7_u8; HUGE_PAGE];
        assert!(Vec::<u8>::new().try_reserve(1 << 60).is_err());
        assert!(buffer.try_reserve(1 << 60).is_err());
        assert_eq!((buffer[0], buffer[HUGE_PAGE - 1]), (7, 7));
    }
}
