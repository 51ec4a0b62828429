//! Loads memory ahead of a pass over a list.
//!
//! A long wave does not fit the cache, and a pass that does little with each instruction would
//! otherwise spend half its time waiting.

/// In items.
const DISTANCE: usize = 64;
const FIRST_LEVEL: i32 = 0;

/// For a pass that reads this item.
#[inline(always)]
pub fn for_reading<T>(item: &T) {
    branches::prefetch_read_data::<T, FIRST_LEVEL>(std::ptr::from_ref(item).wrapping_add(DISTANCE));
}

/// For a pass that writes at `index`. Another core may have read the list last, and must give it up first.
#[inline(always)]
pub fn for_writing<T>(items: &[T], index: usize) {
    branches::prefetch_write_data::<T, FIRST_LEVEL>(items.as_ptr().wrapping_add(index + DISTANCE));
}
