//! A number for each dispatch id. Ids are dense, so they are kept in pages: four bytes a launch.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

const PAGE: u64 = 32;

#[derive(Default)]
pub(super) struct DispatchTable {
    /// In one allocation, which goes back to the system when it is freed.
    pages: Vec<[Option<NonZeroU32>; PAGE as usize]>,
    /// Where each page is among those.
    positions: FxHashMap<u64, usize>,
}

impl DispatchTable {
    pub fn set(&mut self, dispatch_id: u64, number: usize) {
        let page = *self.positions.entry(dispatch_id / PAGE).or_insert_with(|| {
            self.pages.push(Default::default());
            self.pages.len() - 1
        });
        self.pages[page][(dispatch_id % PAGE) as usize] =
            u32::try_from(number + 1).ok().and_then(NonZeroU32::new);
    }

    pub fn get(&self, dispatch_id: u64) -> Option<usize> {
        let page = &self.pages[*self.positions.get(&(dispatch_id / PAGE))?];
        page[(dispatch_id % PAGE) as usize].map(|stored| stored.get() as usize - 1)
    }
}
