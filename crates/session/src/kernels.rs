//! The loaded kernels and their launch counts, found by id without a lock.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The table has this many pages of this many kernels. The SDK counts ids from 1.
const PAGE: usize = 4096;

pub(crate) struct KernelState {
    pub id: u64,
    pub symbol: String,
    /// What tells it from other kernels of that symbol.
    pub code_mark: u64,
    /// The options' include and exclude filters let it through.
    pub matched: bool,
    /// The same for counters, SPM and PC sampling, which also cover the runtime's own kernels.
    pub is_measured: OnceLock<bool>,
    pub launches: AtomicU64,
    /// Those that the gate admitted.
    pub counted: AtomicU64,
    /// The newest request that is known not to want it, nor any before that one.
    pub unwanted_through: AtomicU64,
}

impl KernelState {
    pub fn new(id: u64, symbol: String, matched: bool) -> Self {
        Self {
            id,
            symbol,
            code_mark: 0,
            matched,
            is_measured: OnceLock::new(),
            launches: 0.into(),
            counted: 0.into(),
            unwanted_through: 0.into(),
        }
    }

    /// Its row of the journal's `counts` entry.
    pub fn counts(&self) -> (u64, u64, u64) {
        (self.id, self.launches.load(Relaxed), self.counted.load(Relaxed))
    }
}

type Page = Box<[OnceLock<Box<KernelState>>]>;

pub(crate) struct KernelTable(Box<[OnceLock<Page>]>);

impl KernelTable {
    pub fn new() -> Self {
        Self(empty_page())
    }

    pub fn get(&self, id: u64) -> Option<&KernelState> {
        let id = usize::try_from(id).ok()?;
        self.0.get(id / PAGE)?.get()?[id % PAGE].get().map(Box::as_ref)
    }

    /// A kernel that was never announced goes by id 0, as in the journal.
    #[inline]
    pub fn known_id(&self, id: u64) -> u64 {
        self.get(id).map_or(0, |kernel| kernel.id)
    }

    /// Keeps the kernel that has the id already, if one does. `None` if the id is past the table.
    pub fn insert(&self, kernel: KernelState) -> Option<&KernelState> {
        let id = usize::try_from(kernel.id).ok()?;
        Some(self.0.get(id / PAGE)?.get_or_init(empty_page)[id % PAGE].get_or_init(|| kernel.into()))
    }

    pub fn iter(&self) -> impl Iterator<Item = &KernelState> {
        self.0.iter().filter_map(OnceLock::get).flatten().filter_map(OnceLock::get).map(Box::as_ref)
    }
}

fn empty_page<T>() -> Box<[OnceLock<T>]> {
    (0..PAGE).map(|_| OnceLock::new()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_found_across_pages() {
        let table = KernelTable::new();
        let kept = [0, 4095, 4096, 100_000, u64::MAX]
            .map(|id| table.insert(KernelState::new(id, id.to_string(), true)).is_some());
        assert_eq!(kept, [true, true, true, true, false]);
        assert_eq!(table.get(4096).unwrap().symbol, "4096");
        assert!([1, 9000, u64::MAX].iter().all(|&id| table.get(id).is_none()));
        assert!(table.iter().map(|kernel| kernel.id).eq([0, 4095, 4096, 100_000]));
    }
}
