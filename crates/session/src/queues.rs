//! How far each of the application's queues is behind its launches.
//!
//! A device trace starts when a launch is enqueued, which can be long before the GPU gets to it.
//! Whatever the queue still holds would fill the trace first.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

/// Queue ids are consecutive. Two queues that share a slot only make a wait inexact.
const SLOTS: usize = 256;
const POLL_PERIOD: Duration = Duration::from_micros(100);

pub(crate) struct Queues([Queue; SLOTS]);

/// Launches come one at a time, as the runtime locks the queue around their callbacks.
#[derive(Default)]
pub(crate) struct Queue {
    enqueued: AtomicU64,
    completed: AtomicU64,
    batch: AtomicU64,
    before_batch: AtomicU64,
}

impl Default for Queues {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Queue::default()))
    }
}

impl Queues {
    pub fn get(&self, id: u64) -> &Queue {
        &self.0[id as usize % SLOTS]
    }
}

impl Queue {
    /// Launches that were written together, as a graph's are, share their correlation id. None of such
    /// a batch reaches the GPU before the callbacks of all have returned, so none can be waited for.
    pub fn enqueue(&self, correlation_id: u64) {
        let earlier = self.enqueued.fetch_add(1, SeqCst);
        if self.batch.swap(correlation_id, SeqCst) != correlation_id {
            self.before_batch.store(earlier, SeqCst);
        }
    }

    pub fn complete(&self) {
        self.completed.fetch_add(1, SeqCst);
    }

    /// The batch of the latest launch.
    pub fn batch(&self) -> u64 {
        self.batch.load(SeqCst)
    }

    /// Waits for the launches before that batch, or until none has completed for `patience`.
    pub fn drain(&self, patience: Duration) {
        let earlier = self.before_batch.load(SeqCst);
        let (mut completed, mut since) = (self.completed.load(SeqCst), Instant::now());
        while completed < earlier && since.elapsed() < patience {
            thread::sleep(POLL_PERIOD);
            let latest = self.completed.load(SeqCst);
            if latest != completed {
                (completed, since) = (latest, Instant::now());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_queue_that_does_not_move_is_given_up_on() {
        let (queue, patience, start) = (Queue::default(), Duration::from_millis(20), Instant::now());
        queue.enqueue(1);
        queue.enqueue(2);
        queue.drain(patience);
        assert!(start.elapsed() >= patience);
    }

    #[test]
    fn a_launch_does_not_wait_for_its_own_batch() {
        let queue = Queue::default();
        [1, 2, 2, 2].into_iter().for_each(|correlation_id| queue.enqueue(correlation_id));
        queue.complete();
        queue.drain(Duration::MAX);
    }
}
