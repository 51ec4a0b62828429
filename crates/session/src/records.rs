//! The way of the services' records into their file.
//!
//! Tracing and a launch's counters leave their records in the [`RecordQueue`], and wait for neither the writer nor
//! the disk. Samples and device counters, which come many at a time, are written at once as a [`Batch`].

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock, TryLockError};
use std::thread::{self, Thread};
use std::time::Duration;

use att_capture::records::Encoder;
use att_model::lock;
use att_model::service::ServiceRecord;
use crossbeam_channel::{Receiver, Sender};

use crate::host;
use crate::store::Store;

/// Records are written, or the writer is woken, when they have grown to this size.
const BATCH_BYTES: usize = 256 << 10;

/// A lane that a slow disk has let grow past this gives the memory back.
const KEPT_BYTES: usize = 16 << 20;

/// As many threads can add a record at the same moment.
const LANES: usize = 32;

/// With this many tasks waiting, the writer is woken.
const SOME_TASKS: usize = 4;

/// With this many, whoever adds one does them, so that memory stays bounded and a kill loses little.
const MOST_TASKS: usize = 64;

/// How long the writer waits for a thread to finish its record. A signal's handler may have called `exit`.
const PATIENCE: Duration = Duration::from_secs(1);

/// Records on their way to the file. What is left is written when it is dropped.
pub(crate) struct Batch<'a> {
    store: &'a Store,
    encoder: Encoder,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store) -> Self {
        let mut encoder = Encoder::default();
        // Growing from nothing would cost a small record more than making it.
        encoder.bytes.reserve(1 << 10);
        Self { store, encoder }
    }

    pub fn push(&mut self, record: &ServiceRecord<'_>) {
        self.encoder.push(record);
        if self.encoder.bytes.len() >= BATCH_BYTES {
            write(&mut self.encoder, self.store);
        }
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        write(&mut self.encoder, self.store);
    }
}

fn write(encoder: &mut Encoder, store: &Store) {
    if !encoder.bytes.is_empty() {
        store.append_records(&encoder.bytes);
        encoder.clear();
        encoder.bytes.shrink_to(KEPT_BYTES);
    }
}

/// Makes records on the writer's thread.
type Task = Box<dyn FnOnce(&mut Encoder) + Send>;

/// Threads fill the lanes of one bank while the writer empties those of the other.
pub(crate) struct RecordQueue {
    banks: Box<[[Lane; LANES]; 2]>,
    open_bank: AtomicUsize,
    tasks: Sender<Task>,
    writer: Mutex<Writer>,
    /// The thread that flushes in the background.
    keeper: OnceLock<Thread>,
}

/// Its mutex is only ever tried. Each has cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Lane(Mutex<Encoder>);

struct Writer {
    tasks: Receiver<Task>,
    encoder: Encoder,
}

// It has no destructor, so it works in exit handlers.
thread_local!(static OWN_LANE: Cell<usize> = const { Cell::new(0) });

impl RecordQueue {
    pub fn new() -> Self {
        let (sender, tasks) = crossbeam_channel::unbounded();
        Self {
            banks: Box::default(),
            open_bank: 0.into(),
            tasks: sender,
            writer: Writer { tasks, encoder: Encoder::default() }.into(),
            keeper: OnceLock::new(),
        }
    }

    /// Lends `add_records` a lane. A thread that finds its own taken moves to the next for good.
    #[inline]
    pub fn encode(&self, add_records: impl FnOnce(&mut Encoder)) {
        let mut encoder = loop {
            let (bank, lane) = (self.open_bank.load(SeqCst), OWN_LANE.get());
            match self.banks[bank][lane].0.try_lock() {
                // The writer may be through with this bank already.
                _ if self.open_bank.load(SeqCst) != bank => {}
                Ok(encoder) => break encoder,
                Err(_) => OWN_LANE.set((lane + 1) % LANES),
            }
        };
        let had_room = encoder.bytes.len() < BATCH_BYTES;
        add_records(&mut encoder);
        let has_filled = had_room && encoder.bytes.len() >= BATCH_BYTES;
        drop(encoder);
        if has_filled {
            self.wake_keeper();
        }
    }

    /// Leaves the making of records to the writer.
    pub fn defer(&self, task: Task, store: &Store) {
        // The receiver lives as long as the sender.
        let _ = self.tasks.send(task);
        match self.tasks.len() {
            ..SOME_TASKS => {}
            SOME_TASKS..MOST_TASKS => self.wake_keeper(),
            MOST_TASKS.. => self.flush(store),
        }
    }

    fn wake_keeper(&self) {
        self.keeper.get().into_iter().for_each(Thread::unpark);
    }

    /// For the background thread: sleeps that long, or until there is much to write.
    pub fn wait(&self, period: Duration) {
        self.keeper.get_or_init(thread::current);
        thread::park_timeout(period);
    }

    /// Writes what has been queued so far.
    pub fn flush(&self, store: &Store) {
        let Writer { tasks, encoder } = &mut *lock(&self.writer);
        for lane in &self.banks[self.open_bank.fetch_xor(1, SeqCst)] {
            host::poll_until(PATIENCE, || match lane.0.try_lock() {
                Ok(mut encoder) => {
                    write(&mut encoder, store);
                    true
                }
                // A panic may have left half a record.
                Err(cause) => matches!(cause, TryLockError::Poisoned(_)),
            });
        }
        for task in tasks.try_iter().take(tasks.len()) {
            task(encoder);
            if encoder.bytes.len() >= BATCH_BYTES {
                write(encoder, store);
            }
        }
        write(encoder, store);
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::ops::ControlFlow;

    use att_capture::layout::RECORDS;

    use super::*;

    /// The numbers that `fill` has queued as counts of invalid samples, in the order of the file.
    fn written(fill: impl FnOnce(&RecordQueue, &Store)) -> Vec<u64> {
        let folder = tempfile::tempdir().unwrap();
        let (store, queue) = (Store::create(folder.path().to_owned(), true).unwrap(), RecordQueue::new());
        fill(&queue, &store);
        let (path, mut numbers) = (folder.path().join(RECORDS), Vec::new());
        let damaged = att_capture::records::read(&fs::read(&path).unwrap()[..], &path, &mut |record| {
            if let ServiceRecord::InvalidSamples(number) = record {
                numbers.push(*number);
            }
            ControlFlow::Continue(())
        });
        assert_eq!(damaged.unwrap(), 0);
        numbers
    }

    fn task(number: u64) -> Task {
        Box::new(move |encoder| encoder.push(&ServiceRecord::InvalidSamples(number)))
    }

    #[test]
    fn a_record_waits_neither_for_the_writer_nor_for_another_thread() {
        let numbers = written(|queue, store| {
            let held = (lock(&queue.writer), lock(&queue.banks[0][0].0));
            (0..100).for_each(|number| queue.encode(task(number)));
            queue.defer(task(100), store);
            drop(held);
            queue.flush(store);
        });
        assert!(numbers.into_iter().eq(0..=100));
    }

    #[test]
    fn tasks_that_pile_up_are_done_by_the_thread_that_adds_them() {
        let all = 0..MOST_TASKS as u64;
        let numbers = written(|queue, store| all.clone().for_each(|number| queue.defer(task(number), store)));
        assert!(numbers.into_iter().eq(all));
    }

    #[test]
    fn threads_that_flush_as_they_go_lose_and_double_nothing() {
        let mut numbers = written(|queue, store| {
            let push_and_flush = |first: u64| {
                for hundred in (first..first + 5000).step_by(100) {
                    (hundred..hundred + 100).for_each(|it| queue.encode(task(it)));
                    queue.flush(store);
                }
            };
            thread::scope(|scope| (0..4).for_each(|it| _ = scope.spawn(move || push_and_flush(it * 5000))));
        });
        numbers.sort();
        assert!(numbers.into_iter().eq(0..20_000));
    }
}
