//! Replays the hardware's counters, to learn what each wait retires.

use crate::Class;
use crate::isa::memory::{Access, Counter, Counts, Order};

const DEPTH: usize = Counts::MAX as usize + 1;

/// What a wait found in one counter's queue.
#[derive(Debug, Clone, Copy)]
pub(super) struct Retired {
    pub class: Class,
    /// The record of the youngest operation retired, unless that cannot be known.
    pub culprit: Option<u32>,
    pub operations: u32,
}

#[derive(Debug, Clone, Copy)]
struct Queue {
    /// The records of the newest operations: no wait can reach further back.
    ring: [u32; DEPTH],
    pushed: usize,
    outstanding: u32,
    /// The youngest operation that may overtake others, and the class of a wait for it.
    unordered: Option<(u32, Class)>,
    /// Operations may have been issued that the trace does not show.
    uncertain: bool,
}

impl Queue {
    #[inline]
    fn push(&mut self, record: u32, order: Order) {
        self.ring[self.pushed % DEPTH] = record;
        self.pushed += 1;
        self.outstanding += 1;
        match (order, self.unordered) {
            (Order::Sequential, _) | (Order::Scalar, Some((_, Class::WaitMixed))) => {}
            (Order::Scalar, _) => self.unordered = Some((record, Class::WaitSmem)),
            (Order::Flat, _) => self.unordered = Some((record, Class::WaitMixed)),
        }
    }

    #[inline]
    fn wait(&mut self, count: u8, class: Class) -> Option<Retired> {
        let operations = self.outstanding.saturating_sub(count.into());
        if operations == 0 && !self.uncertain {
            return None;
        }
        let class = self.unordered.map_or(class, |(_, class)| class);
        if self.uncertain || self.unordered.is_some() {
            if count > 0 {
                return Some(Retired { class, culprit: None, operations: 0 });
            }
            let culprit = self.unordered.filter(|_| !self.uncertain).map(|(record, _)| record);
            (self.outstanding, self.unordered, self.uncertain) = (0, None, false);
            return Some(Retired { class, culprit, operations });
        }
        self.outstanding -= operations;
        let culprit = self.ring[(self.pushed - 1 - usize::from(count)) % DEPTH];
        Some(Retired { class, culprit: Some(culprit), operations })
    }
}

/// The outstanding memory operations of one wave.
#[derive(Debug)]
pub(super) struct Queues([Queue; Counter::ALL.len()]);

impl Queues {
    pub fn new() -> Self {
        Self(
            [Queue { ring: [0; DEPTH], pushed: 0, outstanding: 0, unordered: None, uncertain: false };
                Counter::ALL.len()],
        )
    }

    #[inline]
    pub fn push(&mut self, access: Access, record: u32) {
        self.0[access.counter as usize].push(record, access.order);
        if access.order == Order::Flat {
            self.0[Counter::Lds as usize].push(record, access.order);
        }
    }

    /// The record of the youngest access to vector memory that no wait has retired.
    pub fn youngest_vector_access(&self) -> Option<u32> {
        let queues = [Counter::Load, Counter::Store].map(|counter| &self.0[counter as usize]);
        let waiting = queues.into_iter().filter(|queue| queue.outstanding > 0);
        waiting.map(|queue| queue.ring[(queue.pushed - 1) % DEPTH]).max()
    }

    /// After an instruction without a PC, no queue is known until a wait has emptied it.
    pub fn lose_track(&mut self) {
        self.0.iter_mut().for_each(|queue| queue.uncertain = true);
    }

    /// Fills `retired` from each counter that has anything to wait for, LDS first.
    #[inline]
    pub fn wait(&mut self, counts: Counts, retired: &mut Vec<Retired>) {
        retired.clear();
        for (counter, count) in counts.named() {
            let class = match counter {
                Counter::Lds => Class::WaitLds,
                Counter::Scalar => Class::WaitSmem,
                Counter::Other => {
                    retired.push(Retired { class: Class::WaitMixed, culprit: None, operations: 0 });
                    continue;
                }
                _ => Class::WaitVmem,
            };
            retired.extend(self.0[counter as usize].wait(count, class));
        }
    }
}
