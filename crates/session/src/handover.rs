//! The way of a fact from a launching thread, which takes no lock, to the SDK's thread that ends the launch.

use std::sync::Mutex;

use att_model::lock;
use crossbeam_channel::{Receiver, Sender};
use rustc_hash::FxHashMap;

/// Facts by dispatch id.
pub(crate) struct Handover<T> {
    sender: Sender<(u64, T)>,
    received: Mutex<Received<T>>,
}

struct Received<T> {
    receiver: Receiver<(u64, T)>,
    by_id: FxHashMap<u64, T>,
}

impl<T> Handover<T> {
    pub fn new() -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self { sender, received: Received { receiver, by_id: FxHashMap::default() }.into() }
    }

    pub fn give(&self, dispatch_id: u64, fact: T) {
        // The receiver lives as long as the sender.
        let _ = self.sender.send((dispatch_id, fact));
    }

    pub fn take(&self, dispatch_id: u64) -> Option<T> {
        let Received { receiver, by_id } = &mut *lock(&self.received);
        if let Some(fact) = by_id.remove(&dispatch_id) {
            return Some(fact);
        }
        // Launches mostly end in their order, so it is usually the next.
        for (id, fact) in receiver.try_iter() {
            if id == dispatch_id {
                return Some(fact);
            }
            by_id.insert(id, fact);
        }
        None
    }

    /// As [`Self::take`], but it stays.
    pub fn get(&self, dispatch_id: u64) -> Option<T>
    where
        T: Clone,
    {
        let Received { receiver, by_id } = &mut *lock(&self.received);
        by_id.extend(receiver.try_iter());
        by_id.get(&dispatch_id).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_are_taken_once_and_in_any_order() {
        let handover = Handover::new();
        (1..=4).for_each(|id| handover.give(id, id * 10));
        assert_eq!([2, 1, 1].map(|id| handover.take(id)), [Some(20), Some(10), None]);
        assert_eq!([handover.get(4), handover.take(4), handover.take(3)], [Some(40), Some(40), Some(30)]);
    }
}
