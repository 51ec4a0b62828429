//! Items into a block, and out again.

use std::sync::Arc;

use super::item::Packable;
use super::store::{BLOCK_BYTES, Block, BlockStore, Bytes};

/// A block holds at most so many items of eight bytes.
pub(super) const MOST_ITEMS: usize = BLOCK_BYTES / 8;

#[derive(Debug)]
pub(super) struct OpenBlock {
    pub bytes: Bytes,
    pub items: usize,
    used: usize,
    clock: i64,
}

impl OpenBlock {
    pub fn new(store: &Arc<BlockStore>) -> Self {
        Self { bytes: store.blank(), items: 0, used: 0, clock: 0 }
    }

    /// Returns how many items it had room for.
    #[inline(never)]
    pub fn fill<T: Packable>(&mut self, items: &[T]) -> usize {
        let (bytes, mut used, mut clock, mut taken) = (&mut *self.bytes, self.used, self.clock, 0);
        for item in items {
            let Some(room) = bytes.get_mut(used..).and_then(<[u8]>::first_chunk_mut) else { break };
            used += item.pack(&mut clock, room);
            taken += 1;
        }
        (self.used, self.clock, self.items) = (used, clock, self.items + taken);
        taken
    }
}

/// Appends the `items` of a block to `list`.
#[inline(never)]
pub(super) fn unpack<T: Packable>(bytes: &[u8; BLOCK_BYTES], items: usize, list: &mut Vec<T>) {
    let (mut used, mut clock) = (0, 0);
    list.extend((0..items).map(move |_| {
        let room = bytes[used..].first_chunk().expect("each item had this much room");
        let (item, length) = T::unpack(&mut clock, room);
        used += length;
        item
    }));
}

/// The items of a block that stands in for memory. As with swap space, there is no going on if it is lost.
pub(super) fn unpacked<T: Packable>(block: &Block, items: usize) -> Vec<T> {
    let mut list = Vec::new();
    block.read(|bytes| unpack(bytes, items, &mut list)).unwrap_or_else(|error| panic!("{error}"));
    list
}
