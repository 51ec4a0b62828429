//! The launches whose counters are due.
//!
//! The SDK's own word for each is shared with the thread trace, so it stays untouched.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use att_model::known;

use crate::handover::Handover;
use crate::host;

/// More than a queue holds as a rule.
const SLOTS: usize = 4096;

/// What only the launching thread knows of such a launch.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Expected {
    pub number: Option<u64>,
    pub thread: u64,
    pub stream: Option<u64>,
    pub renamed: Option<Arc<str>>,
}

/// Holds an [`Expected`] without a name, at a third of the cost of a [`Handover`]. The SDK ends a launch only after
/// the callback that began it has returned, so no slot is read while it is being filled.
#[derive(Default)]
struct Slot {
    /// The dispatch id plus one, or 0 if it is free. The stream is stored likewise.
    owner: AtomicU64,
    number: AtomicU64,
    thread: AtomicU64,
    stream: AtomicU64,
}

impl Slot {
    fn try_fill(&self, dispatch_id: u64, expected: &Expected) -> bool {
        let is_own = expected.renamed.is_none()
            && self.owner.compare_exchange(0, dispatch_id + 1, Acquire, Relaxed).is_ok();
        if is_own {
            self.number.store(expected.number.unwrap_or(0), Relaxed);
            self.thread.store(expected.thread, Relaxed);
            self.stream.store(expected.stream.map_or(0, |stream| stream + 1), Relaxed);
        }
        is_own
    }

    fn read(&self, dispatch_id: u64) -> Option<Expected> {
        (self.owner.load(Relaxed) == dispatch_id + 1).then(|| Expected {
            number: known(self.number.load(Relaxed)),
            thread: self.thread.load(Relaxed),
            stream: self.stream.load(Relaxed).checked_sub(1),
            renamed: None,
        })
    }
}

pub(crate) struct Awaited {
    /// By dispatch id.
    slots: Box<[Slot]>,
    /// Those with a name, and those whose slot was taken.
    others: Handover<Expected>,
    added: AtomicU64,
    removed: AtomicU64,
}

impl Awaited {
    pub fn new() -> Self {
        let slots = (0..SLOTS).map(|_| Slot::default()).collect();
        Self { slots, others: Handover::new(), added: 0.into(), removed: 0.into() }
    }

    fn slot(&self, dispatch_id: u64) -> &Slot {
        &self.slots[dispatch_id as usize % SLOTS]
    }

    #[inline]
    pub fn add(&self, dispatch_id: u64, expected: Expected) {
        self.added.fetch_add(1, Relaxed);
        if !self.slot(dispatch_id).try_fill(dispatch_id, &expected) {
            self.others.give(dispatch_id, expected);
        }
    }

    pub fn get(&self, dispatch_id: u64) -> Option<Expected> {
        self.slot(dispatch_id).read(dispatch_id).or_else(|| self.others.get(dispatch_id))
    }

    /// The launch counts as arrived once `save` has had it.
    #[inline]
    pub fn finish(&self, dispatch_id: u64, save: impl FnOnce(Expected)) {
        let slot = self.slot(dispatch_id);
        let in_slot = slot.read(dispatch_id).inspect(|_| slot.owner.store(0, Release));
        if let Some(expected) = in_slot.or_else(|| self.others.take(dispatch_id)) {
            save(expected);
            self.removed.fetch_add(1, Release);
        }
    }

    pub fn arrived(&self) -> u64 {
        self.removed.load(Acquire)
    }

    /// Waits until as many have arrived as have been launched by now. Other threads may launch on.
    pub fn wait(&self, patience: Duration) -> bool {
        let added = self.added.load(Relaxed);
        host::poll_until(patience, || self.arrived() >= added)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_launch_comes_back_once_with_a_name_or_without_and_past_the_slots() {
        let expected = |id: u64| Expected {
            number: known(id % 3),
            thread: id + 7,
            stream: (id % 4).checked_sub(1),
            renamed: id.is_multiple_of(5).then(|| id.to_string().into()),
        };
        let (awaited, ids) = (Awaited::new(), 0..3 * SLOTS as u64);
        ids.clone().for_each(|id| awaited.add(id, expected(id)));
        assert!(!awaited.wait(Duration::ZERO));
        for id in ids.clone().rev() {
            assert_eq!(awaited.get(id), Some(expected(id)));
            awaited.finish(id, |found| assert_eq!(found, expected(id)));
            awaited.finish(id, |_| panic!("{id} came twice"));
        }
        assert!(awaited.arrived() == ids.end && awaited.wait(Duration::ZERO));
    }
}
