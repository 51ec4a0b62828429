//! Lists in memory that does not grow with them.
//!
//! A persistent kernel's waves run millions of instructions each. All but the end of such a wave is kept like this.

mod block;
mod item;
mod long;
mod store;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::Arc;

use self::block::{OpenBlock, unpack, unpacked};
pub use self::item::{Packable, PackedItem};
pub use self::long::{LongList, Stretch};
use self::store::Block;
pub use self::store::BlockStore;
use crate::{Instruction, Result, StateSpan};

/// The instructions and states of a long wave that come before those in its [`Wave`](crate::Wave).
#[derive(Debug, Default)]
pub struct PackedPart {
    /// Its earlier instructions.
    pub instructions: PackedList<Instruction>,
    /// Its earlier states.
    pub timeline: PackedList<StateSpan>,
}

/// A list in blocks, which is read from its start.
#[derive(Debug)]
pub struct PackedList<T> {
    /// Each with the number of its items.
    full: VecDeque<(Block, usize)>,
    open: Option<OpenBlock>,
    len: usize,
    item: PhantomData<T>,
}

impl<T> Default for PackedList<T> {
    fn default() -> Self {
        Self { full: VecDeque::new(), open: None, len: 0, item: PhantomData }
    }
}

impl<T: Packable> PackedList<T> {
    /// How many items it has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Appends items.
    pub fn extend(&mut self, mut items: &[T], store: &Arc<BlockStore>) {
        self.len += items.len();
        while !items.is_empty() {
            let mut open = self.open.take().unwrap_or_else(|| OpenBlock::new(store));
            items = &items[open.fill(items)..];
            if items.is_empty() {
                self.open = Some(open);
            } else {
                self.full.push_back((store.keep(open.bytes), open.items));
            }
        }
    }

    /// Where it keeps its blocks, once it has filled one.
    pub fn store(&self) -> Option<&Arc<BlockStore>> {
        self.full.front().map(|(block, _)| &block.store)
    }

    /// Copies of its items, a few thousand at a time, and then the `rest` that follows them.
    pub fn pieces<'a>(&'a self, rest: &'a [T]) -> impl Iterator<Item = Cow<'a, [T]>> {
        let full = self.full.iter().map(|(block, items)| unpacked(block, *items));
        let open = self.open.iter().map(|open| {
            let mut list = Vec::new();
            unpack(&open.bytes, open.items, &mut list);
            list
        });
        full.chain(open).map(Cow::Owned).chain([Cow::Borrowed(rest)])
    }

    /// Moves its first few thousand items to the end of `list`.
    pub fn move_piece(&mut self, list: &mut Vec<T>) -> Result<()> {
        if let Some((block, items)) = self.full.pop_front() {
            self.len -= items;
            block.read(|bytes| unpack(bytes, items, list))?;
        } else if let Some(open) = self.open.take() {
            self.len -= open.items;
            unpack(&open.bytes, open.items, list);
        }
        Ok(())
    }

    /// Shows all its items to `visit`, a few thousand at a time, and then the `rest` that follows them.
    pub fn for_each_piece(mut self, rest: &[T], mut visit: impl FnMut(&[T]) -> Result<()>) -> Result<()> {
        let mut piece = Vec::new();
        while !self.is_empty() {
            piece.clear();
            self.move_piece(&mut piece)?;
            visit(&piece)?;
        }
        visit(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Category, CodeIndex, WaveState};

    /// Each power of two, and its neighbours, in each field.
    fn edges() -> impl Iterator<Item = i64> + Clone {
        (0..64).flat_map(|bit| [-1, 0, 1].map(|step| (1_i64 << bit).wrapping_add(step))).chain([-1, -5000])
    }

    fn assert_reads_back<T: Packable + PartialEq>(items: &[T]) {
        let folder = tempfile::tempdir().unwrap();
        // In memory, partly in the file, and with no file to be had.
        for (folder, limit) in [(folder.path(), 1000), (folder.path(), 1), (&folder.path().join("gone"), 1)] {
            let store = BlockStore::with_limit(folder.to_owned(), limit);
            // The second round takes the places that the first has freed.
            for _ in 0..2 {
                let mut lists = [PackedList::default(), PackedList::default()];
                for piece in items.chunks(5000) {
                    lists.iter_mut().for_each(|list| list.extend(piece, &store));
                }
                for mut list in lists {
                    assert!(list.len() == items.len() && list.full.len() > 1);
                    assert!(list.pieces(&[]).collect::<Vec<_>>().concat() == items);
                    let mut read = Vec::new();
                    while !list.is_empty() {
                        list.move_piece(&mut read).unwrap();
                    }
                    assert!(read == items);
                }
            }
        }
    }

    #[test]
    fn instructions_with_any_values_read_back() {
        let usual =
            Instruction { time: 0, duration: 4, stall: 0, code: CodeIndex(7), category: Category::VALU };
        let odd = edges().flat_map(|value| {
            [
                Instruction { time: value, ..usual },
                usual,
                Instruction { duration: value as i32, ..usual },
                Instruction { stall: value as u32, ..usual },
                Instruction { code: CodeIndex(value as u32), ..usual },
                Instruction { category: Category(value as u8), ..usual },
            ]
        });
        assert_reads_back(&odd.cycle().take(20_000).collect::<Vec<_>>());
    }

    #[test]
    fn states_with_any_values_read_back() {
        let span = |state, duration| StateSpan { state: WaveState(state), duration };
        let odd = edges().flat_map(|value| [span(2, value as i32), span(value as u8, 4)]);
        assert_reads_back(&odd.cycle().take(60_000).collect::<Vec<_>>());
    }
}
