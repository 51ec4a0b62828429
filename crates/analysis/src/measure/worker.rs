//! A step of the pass that runs on a thread of its own.

use std::thread::JoinHandle;

use att_model::{Relay, relay};

/// Applies a step to each item in order, so the result does not depend on the threads' timing.
/// If it is dropped unfinished, its thread ends after the few items that are queued.
pub(super) struct Worker<Item, State> {
    queue: Relay<Item>,
    thread: JoinHandle<State>,
}

impl<Item: Send + 'static, State: Send + 'static> Worker<Item, State> {
    pub fn start(mut state: State, step: fn(&mut State, Item)) -> Self {
        let (queue, items) = relay();
        let thread = std::thread::spawn(move || {
            items.for_each(|item| step(&mut state, item));
            state
        });
        Self { queue, thread }
    }

    /// `size` is the item's memory, in instructions.
    pub fn send(&mut self, item: Item, size: usize) {
        // Only a panic ends the thread early, and `finish` passes that on.
        let _ = self.queue.send(item, size);
    }

    pub fn finish(self) -> State {
        drop(self.queue);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
