//! A list that can be read at any place, and need not fit in memory.

use std::cell::RefCell;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::block::{MOST_ITEMS, OpenBlock, unpacked};
use super::item::Packable;
use super::store::{Block, BlockStore};

/// Its readers are at so many places at once.
const UNPACKED_BLOCKS: usize = 3;

/// A vector whose earlier items can be packed into blocks. It is quick to read near where it was read last.
#[derive(Debug)]
pub struct LongList<T> {
    /// The items that are not packed. The last one always is among them.
    pub rest: Vec<T>,
    blocks: Vec<FullBlock<T>>,
    packed: usize,
    /// The blocks that were read last, each after the index of its first item; the latest first.
    unpacked: RefCell<Vec<(usize, Arc<Vec<T>>)>>,
}

#[derive(Debug)]
struct FullBlock<T> {
    block: Block,
    items: Range<usize>,
    last: T,
}

/// Items of a [`LongList`] that follow each other.
#[derive(Debug)]
pub enum Stretch<'a, T> {
    /// Of those that are not packed.
    Rest(&'a [T]),
    /// A range of a block's items.
    Unpacked(Arc<Vec<T>>, Range<usize>),
}

impl<T> Deref for Stretch<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Rest(items) => items,
            Self::Unpacked(items, range) => &items[range.clone()],
        }
    }
}

impl<T> Default for LongList<T> {
    fn default() -> Self {
        Self { rest: Vec::new(), blocks: Vec::new(), packed: 0, unpacked: RefCell::default() }
    }
}

impl<T: Packable> LongList<T> {
    /// How many items it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.packed + self.rest.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Whether any are packed.
    pub fn is_packed(&self) -> bool {
        self.packed > 0
    }

    /// All items of a list that was never packed.
    #[inline]
    pub fn whole(&self) -> &[T] {
        assert!(self.packed == 0, "part of the list is packed");
        &self.rest
    }

    /// Empties it, and keeps its buffer.
    pub fn clear(&mut self) {
        *self = Self { rest: std::mem::take(&mut self.rest), ..Self::default() };
        self.rest.clear();
    }

    /// Moves the items out in no more memory than they need, and leaves room for about as many.
    pub fn take(&mut self) -> Self {
        let room = Vec::with_capacity(self.rest.len() + self.rest.len() / 8);
        let mut taken = std::mem::replace(self, Self { rest: room, ..Self::default() });
        taken.rest.shrink_to_fit();
        taken
    }

    /// Packs as many items as surely fill whole blocks.
    pub fn pack(&mut self, store: &Arc<BlockStore>) {
        let mut items = &self.rest[..];
        while items.len() > MOST_ITEMS {
            let mut open = OpenBlock::new(store);
            let (own, later) = items.split_at(open.fill(&items[..MOST_ITEMS]));
            let (first, last) = (self.packed, own[own.len() - 1]);
            (items, self.packed) = (later, first + own.len());
            self.blocks.push(FullBlock { block: store.keep(open.bytes), items: first..self.packed, last });
        }
        self.rest.drain(..self.rest.len() - items.len());
    }

    /// The item at `index`, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        match index.checked_sub(self.packed) {
            Some(place) => self.rest.get(place).copied(),
            None => Some(self.packed_stretch(index..index + 1)[0]),
        }
    }

    /// The item at an index that it has.
    #[inline]
    pub fn at(&self, index: u32) -> T {
        self.get(index as usize).expect("an index of the list")
    }

    /// The first items of a range that it has: at least one, unless that is empty.
    #[inline(always)]
    pub fn stretch(&self, range: Range<usize>) -> Stretch<'_, T> {
        match range.start.checked_sub(self.packed) {
            Some(start) => Stretch::Rest(&self.rest[start..range.end - self.packed]),
            None => self.packed_stretch(range),
        }
    }

    /// All the items of a range that it has, each stretch after the index of its first.
    #[inline]
    pub fn stretches(&self, mut range: Range<usize>) -> impl Iterator<Item = (usize, Stretch<'_, T>)> {
        std::iter::from_fn(move || {
            let (first, stretch) = (!range.is_empty()).then(|| (range.start, self.stretch(range.clone())))?;
            range.start += stretch.len();
            Some((first, stretch))
        })
    }

    /// All its items, as [`Self::stretches`] gives them.
    #[inline]
    pub fn all(&self) -> impl Iterator<Item = (usize, Stretch<'_, T>)> {
        self.stretches(0..self.len())
    }

    /// As [`slice::partition_point`].
    #[inline]
    pub fn partition_point(&self, mut is_before: impl FnMut(&T) -> bool) -> usize {
        let block = self.blocks.get(self.blocks.partition_point(|block| is_before(&block.last)));
        let range = block.map_or(self.packed..self.len(), |block| block.items.clone());
        range.start + self.stretch(range).partition_point(is_before)
    }

    #[cold]
    fn packed_stretch(&self, range: Range<usize>) -> Stretch<'_, T> {
        let mut known = self.unpacked.borrow_mut();
        let holds_start =
            |(first, items): &(usize, Arc<Vec<T>>)| (*first..first + items.len()).contains(&range.start);
        let place = known.iter().position(holds_start).unwrap_or_else(|| {
            let full = &self.blocks[self.blocks.partition_point(|full| full.items.end <= range.start)];
            known.truncate(UNPACKED_BLOCKS - 1);
            known.push((full.items.start, Arc::new(unpacked(&full.block, full.items.len()))));
            known.len() - 1
        });
        known[..=place].rotate_right(1);
        let (first, items) = &known[0];
        Stretch::Unpacked(items.clone(), range.start - first..items.len().min(range.end - first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_list_reads_like_a_vector_in_any_order() {
        let folder = tempfile::tempdir().unwrap();
        let store = BlockStore::with_limit(folder.path().to_owned(), 2);
        let (items, mut list) = (Vec::from_iter((0..70_000_u64).map(|item| 3 * item)), LongList::default());
        for piece in items.chunks(5000) {
            list.rest.extend(piece);
            list.pack(&store);
        }
        assert!(list.blocks.len() > UNPACKED_BLOCKS && list.rest.len() <= MOST_ITEMS);
        assert_eq!((list.len(), list.get(items.len())), (items.len(), None));
        let edges =
            list.blocks.iter().flat_map(|full| [full.items.end, full.items.start, full.items.end - 1]);
        for index in edges.rev().chain([69_999]) {
            assert_eq!(list.get(index), Some(items[index]));
            assert_eq!(list.partition_point(|&item| item < items[index]), index);
            let range = index / 2..index;
            assert!(
                list.stretches(range.clone())
                    .flat_map(|(_, stretch)| stretch.to_vec())
                    .eq(items[range].iter().copied())
            );
        }
        assert_eq!(list.partition_point(|_| true), items.len());
    }
}
