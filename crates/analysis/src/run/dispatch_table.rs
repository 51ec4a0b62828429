//! A number for each dispatch id. Ids are dense, so they are kept in pages: four bytes a launch.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

const PAGE: u64 = 32;

#[derive(Default)]
pub(super) struct DispatchTable(FxHashMap<u64, Box<[Option<NonZeroU32>; PAGE as usize]>>);

impl DispatchTable {
    pub fn set(&mut self, dispatch_id: u64, number: usize) {
        let stored = u32::try_from(number + 1).ok().and_then(NonZeroU32::new);
        self.0.entry(dispatch_id / PAGE).or_default()[(dispatch_id % PAGE) as usize] = stored;
    }

    pub fn get(&self, dispatch_id: u64) -> Option<usize> {
        self.0.get(&(dispatch_id / PAGE))?[(dispatch_id % PAGE) as usize]
            .map(|stored| stored.get() as usize - 1)
    }
}
