//! Hands waves, or what was made of them, from one thread to the next.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, sync_channel};

use crate::{Wave, lock};

/// Items go in batches of this many instructions, as waking a thread costs more than a short wave does.
pub const RELAY_BATCH: usize = 1 << 15;
/// Two items of so many instructions would take too much memory, so the sender waits until one is dealt with.
pub const HUGE_ITEM: usize = 1 << 20;
/// Waves end in bursts, so there is room for a workgroup's.
const BATCHES: usize = 8;
/// A smaller item counts as this many instructions, for its own size.
const LEAST_SIZE: usize = 64;

/// The sending end of a [`relay`]. Dropping it sends what is left, and ends the stream.
#[derive(Debug)]
pub struct Relay<T> {
    sender: SyncSender<Vec<T>>,
    batch: Vec<T>,
    size: usize,
}

/// A queue that keeps its items in order, and is bounded by their sizes.
pub fn relay<T>() -> (Relay<T>, impl Iterator<Item = T>) {
    let (sender, receiver) = sync_channel(BATCHES);
    (Relay { sender, batch: Vec::new(), size: 0 }, receiver.into_iter().flatten())
}

impl<T> Relay<T> {
    /// Sends an item that takes the memory of `size` instructions. `Break` means that nobody receives any more.
    pub fn send(&mut self, item: T, size: usize) -> ControlFlow<()> {
        self.batch.push(item);
        self.size += size.max(LEAST_SIZE);
        // Empty batches fill the further places of a large one. With one too many, this waits until the item is
        // taken, and with two until the receiver asks for the next.
        let most_places = if size >= HUGE_ITEM { BATCHES + 2 } else { BATCHES + 1 };
        for _ in 0..(self.size / RELAY_BATCH).min(most_places) {
            self.size = 0;
            if self.sender.send(std::mem::take(&mut self.batch)).is_err() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }
}

impl<T> Drop for Relay<T> {
    fn drop(&mut self) {
        let _ = self.sender.send(std::mem::take(&mut self.batch));
    }
}

/// Spent items whose buffers can be used again, as fresh memory is slow. There are never more than were in use at once.
#[derive(Debug, Default)]
pub struct Spares<T = Wave>(Mutex<Vec<T>>);

impl<T: Default> Spares<T> {
    /// The one that was given back last, or else a new one.
    pub fn take(&self) -> T {
        lock(&self.0).pop().unwrap_or_default()
    }

    /// Keeps one for later.
    pub fn give_back(&self, spent: T) {
        lock(&self.0).push(spent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_of_any_size_come_in_order_until_the_receiver_leaves() {
        let size = |item: usize| [0, 5000, RELAY_BATCH, 100 * RELAY_BATCH][item % 4];
        for (wanted, is_cut) in [(usize::MAX, false), (7, true)] {
            let (mut sender, items) = relay();
            let sending =
                std::thread::spawn(move || (0..101).try_for_each(|item| sender.send(item, size(item))));
            assert!(items.take(wanted).eq(0..wanted.min(101)));
            assert_eq!(sending.join().unwrap().is_break(), is_cut);
        }
    }
}
