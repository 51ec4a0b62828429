//! Gives all but small buffers huge pages.
//!
//! Waves fill many megabytes of fresh memory, and faulting that in 4 KiB at a time takes nearly as long as
//! decoding them. The whole allocators that would do this either cannot be used across a `fork`, which AMD's
//! decoder needs, or take minutes to build.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard};

use att_model::lock;
use dlmalloc::Dlmalloc;

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// Smaller blocks are too many to share one lock.
const LEAST_POOLED: usize = 16 << 10;
/// Only so much of the pool has huge pages, as on those a list's spare room takes memory too.
const MOST_HUGE_POOLED: usize = 128 << 20;

/// The system's allocator for small blocks, a pool of huge pages for larger ones, and a mapping each for the largest.
pub struct HugePages;

/// Where a block comes from.
enum Home {
    System,
    Pool,
    /// One of this length. Linux aligns a mapping of whole huge pages.
    Mapping(usize),
}

impl Home {
    fn of(size: usize, align: usize) -> Self {
        match size {
            _ if align > PAGE => Self::System,
            ..LEAST_POOLED => Self::System,
            LEAST_POOLED..HUGE_PAGE => Self::Pool,
            HUGE_PAGE.. => Self::Mapping(size.next_multiple_of(HUGE_PAGE)),
        }
    }
}

type Pool = Dlmalloc<PoolPages>;

static POOL: Mutex<Pool> = Mutex::new(Dlmalloc::new_with_allocator(PoolPages { mapped: Cell::new(0) }));

thread_local!(static HELD_OVER_FORK: Cell<Option<MutexGuard<'static, Pool>>> = const { Cell::new(None) });

/// Call it once, before any thread starts. A child would wait for ever for a lock that another thread held at the fork.
pub fn guard_forks() {
    extern "C" fn hold() {
        // The first use of the variable may allocate.
        HELD_OVER_FORK.with(|held| held.set(Some(lock(&POOL))));
    }
    extern "C" fn release() {
        drop(HELD_OVER_FORK.take());
    }
    // SAFETY: the handlers live as long as the process.
    unsafe { libc::pthread_atfork(Some(hold), Some(release), Some(release)) };
}

/// The pool's memory. It keeps its mappings, as the next waves need them again.
struct PoolPages {
    mapped: Cell<usize>,
}

/// Whether memory now matters more than the time that new pages take.
fn is_pool_large() -> bool {
    lock(&POOL).allocator().mapped.get() > MOST_HUGE_POOLED / 2
}

// SAFETY: it gives new mappings of at least the size that is asked for, and takes nothing back.
unsafe impl dlmalloc::Allocator for PoolPages {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        // Only pages that are used take memory, and longer mappings leave fewer ends that are too short for a block.
        let length = size.next_multiple_of(8 * HUGE_PAGE);
        self.mapped.update(|mapped| mapped + length);
        let map = if self.mapped.get() <= MOST_HUGE_POOLED { map_huge_zeros } else { map_zeros };
        (map(length), length, 0)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}

fn block_or_null(mapping: *mut libc::c_void) -> *mut u8 {
    if mapping == libc::MAP_FAILED { null_mut() } else { mapping.cast() }
}

fn map_zeros(length: usize) -> *mut u8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping overlaps nothing.
    block_or_null(unsafe { libc::mmap(null_mut(), length, access, kind, -1, 0) })
}

fn map_huge_zeros(length: usize) -> *mut u8 {
    let block = map_zeros(length);
    if !block.is_null() {
        // SAFETY: advice changes no content, and does no harm if it is refused.
        unsafe { libc::madvise(block.cast(), length, libc::MADV_HUGEPAGE) };
    }
    block
}

/// Gives the whole pages among some bytes back to the system.
///
/// # Safety
/// The bytes are the caller's, and their content is not needed any more.
unsafe fn release_pages(start: *mut u8, length: usize) {
    let before = start.align_offset(PAGE).min(length);
    // SAFETY: the range lies inside the caller's.
    unsafe { libc::madvise(start.add(before).cast(), (length - before) / PAGE * PAGE, libc::MADV_DONTNEED) };
}

// SAFETY: a block's layout alone decides its home, so each goes back where it came from. A mapping is aligned
// to a page, and at least as long as the block.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match Home::of(layout.size(), layout.align()) {
                Home::System => System.alloc(layout),
                Home::Pool => lock(&POOL).malloc(layout.size(), layout.align()),
                Home::Mapping(length) => map_huge_zeros(length),
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on, and the zeros fill a new block of that size.
        unsafe {
            match Home::of(layout.size(), layout.align()) {
                Home::System => System.alloc_zeroed(layout),
                Home::Pool => {
                    let block = self.alloc(layout);
                    if !block.is_null() {
                        block.write_bytes(0, layout.size());
                    }
                    block
                }
                Home::Mapping(length) => map_huge_zeros(length),
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `block` was allocated here with this layout.
        unsafe {
            match Home::of(layout.size(), layout.align()) {
                Home::System => System.dealloc(block, layout),
                Home::Pool => lock(&POOL).free(block, layout.size(), layout.align()),
                Home::Mapping(length) => _ = libc::munmap(block.cast(), length),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: `block` was allocated here with this layout, and `size` makes a valid one.
        unsafe {
            match [layout.size(), size].map(|size| Home::of(size, layout.align())) {
                [Home::System, Home::System] => System.realloc(block, layout, size),
                // To grow, the pool would copy while it is locked.
                [Home::Pool, Home::Pool] if size <= layout.size() => {
                    lock(&POOL).realloc(block, layout.size(), layout.align(), size)
                }
                [Home::Mapping(old), Home::Mapping(new)] => {
                    let moved = block_or_null(libc::mremap(block.cast(), old, new, libc::MREMAP_MAYMOVE));
                    // A list is shrunk to save memory, but the rest of its last huge page would stay.
                    if size < layout.size() && !moved.is_null() {
                        release_pages(moved.add(size), new - size);
                    }
                    moved
                }
                // Many lists may outgrow the pool together. They would leave it large and empty, and each would
                // begin a huge page that it may never fill.
                [Home::Pool, Home::Mapping(length)] if is_pool_large() => {
                    let moved = map_zeros(length);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, layout.size());
                        release_pages(block, layout.size());
                        self.dealloc(block, layout);
                    }
                    moved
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
    fn a_buffer_keeps_its_content_as_it_grows_and_shrinks_across_the_thresholds() {
        let up =
            [100, LEAST_POOLED - 1, LEAST_POOLED, HUGE_PAGE - 1, HUGE_PAGE, HUGE_PAGE + 1, 5 * HUGE_PAGE];
        let sizes = up.into_iter().chain(up.into_iter().rev());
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
    fn many_lists_keep_their_content_as_they_outgrow_a_large_pool() {
        let count = MOST_HUGE_POOLED / HUGE_PAGE + 8;
        let mut lists = Vec::from_iter((0..count).map(|number| vec![number as u8 + 1; HUGE_PAGE - 9]));
        assert!(is_pool_large());
        lists.iter_mut().step_by(2).for_each(|list| list.push(list[0]));
        for (number, list) in lists.iter().enumerate() {
            assert!(*list == vec![number as u8 + 1; list.len()], "{number}");
        }
    }

    #[test]
    fn a_used_block_comes_back_zeroed() {
        for _ in 0..3 {
            let mut buffer = std::hint::black_box(vec![0_u8; 4 * LEAST_POOLED]);
            assert!(buffer.iter().all(|&byte| byte == 0));
            buffer.fill(7);
            std::hint::black_box(buffer);
        }
    }

    #[test]
    fn a_child_can_use_the_pool_whatever_other_threads_did_at_the_fork() {
        guard_forks();
        let is_done = &std::sync::atomic::AtomicBool::new(false);
        let use_pool = || drop(std::hint::black_box(Vec::<u8>::with_capacity(LEAST_POOLED)));
        // SAFETY: the child only allocates, and ends by `_exit` or its alarm.
        let status_of_a_child = |_| unsafe {
            let (child, mut status) = (libc::fork(), -1);
            if child == 0 {
                libc::alarm(20);
                use_pool();
                libc::_exit(0);
            }
            libc::waitpid(child, &mut status, 0);
            status
        };
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(std::sync::atomic::Ordering::Relaxed) {
                    use_pool();
                }
            });
            let failure = (0..50).map(status_of_a_child).find(|&status| status != 0);
            is_done.store(true, std::sync::atomic::Ordering::Relaxed);
            assert_eq!(failure, None);
        });
    }

    #[test]
    fn an_impossible_size_is_refused_and_the_buffer_stays() {
        let mut buffer = vec![7_u8; HUGE_PAGE];
        assert!(Vec::<u8>::new().try_reserve(1 << 60).is_err());
        assert!(buffer.try_reserve(1 << 60).is_err());
        assert_eq!((buffer[0], buffer[HUGE_PAGE - 1]), (7, 7));
    }
}
