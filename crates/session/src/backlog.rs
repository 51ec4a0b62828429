//! What callbacks leave for the journal: they queue it, and another thread writes it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};

use att_capture::journal::{Engine, Entry, FLUSH_PERIOD, LaunchBatch, MAX_LAUNCHES};
use att_model::{Shape, lock};
use crossbeam_channel::{Receiver, Sender};
use rustc_hash::FxHashMap;

use crate::store::Store;

/// Keeps a line far below the reader's limit, even if every launch has a new shape.
const EVENTS_PER_LINE: usize = 4096;

enum Event {
    Enqueued { dispatch_id: u64, number: u64, shape: Shape },
    Counts((u64, u64, u64)),
    Engine(Box<Engine>),
}

/// A dispatch id, its start and its duration. As an [`Event`] it would take three times the room.
type Completion = (u64, u64, u64);

pub(crate) struct Backlog {
    events: Sender<Event>,
    completions: Sender<Completion>,
    enqueued: AtomicUsize,
    completed: AtomicUsize,
    writer: Mutex<Writer>,
    /// The thread that flushes in the background.
    keeper: OnceLock<Thread>,
}

struct Writer {
    events: Receiver<Event>,
    completions: Receiver<Completion>,
    shapes: FxHashMap<Shape, u64>,
}

impl Backlog {
    pub fn new() -> Self {
        // Unbounded, so that a slow disk never holds up a launch. `MAX_LAUNCHES` bounds it.
        let (events, completions) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        let writer = Writer { events: events.1, completions: completions.1, shapes: FxHashMap::default() };
        Self {
            events: events.0,
            completions: completions.0,
            enqueued: 0.into(),
            completed: 0.into(),
            writer: writer.into(),
            keeper: OnceLock::new(),
        }
    }

    pub fn enqueued(&self, dispatch_id: u64, number: u64, shape: Shape) {
        if self.enqueued.fetch_add(1, Relaxed) < MAX_LAUNCHES {
            self.push(Event::Enqueued { dispatch_id, number, shape });
        }
    }

    pub fn completed(&self, dispatch_id: u64, start_ns: u64, end_ns: u64) {
        if self.completed.fetch_add(1, Release) < MAX_LAUNCHES && start_ns > 0 {
            let _ = self.completions.send((dispatch_id, start_ns, end_ns.saturating_sub(start_ns)));
        }
    }

    pub fn engine(&self, engine: Engine) {
        self.push(Event::Engine(engine.into()));
    }

    fn push(&self, event: Event) {
        // The receiver lives as long as the sender.
        let _ = self.events.send(event);
    }

    /// Queues a kernel's counts and wakes the background thread, which takes no lock.
    pub fn urgent_counts(&self, counts: (u64, u64, u64)) {
        self.push(Event::Counts(counts));
        self.keeper.get().into_iter().for_each(Thread::unpark);
    }

    /// For the background thread: flushes, and then sleeps until the next flush is due.
    pub fn flush_and_wait(&self, store: &Store) {
        self.keeper.get_or_init(thread::current);
        self.flush(store);
        thread::park_timeout(FLUSH_PERIOD);
    }

    pub fn launch_count(&self) -> usize {
        self.enqueued.load(Relaxed)
    }

    pub fn completion_count(&self) -> usize {
        self.completed.load(Acquire)
    }

    /// The launches that were too many to list.
    pub fn unlisted(&self) -> usize {
        self.launch_count().saturating_sub(MAX_LAUNCHES)
    }

    /// Writes what has been queued so far.
    pub fn flush(&self, store: &Store) {
        let mut writer = lock(&self.writer);
        for _ in 0..writer.events.len().max(writer.completions.len()).div_ceil(EVENTS_PER_LINE) {
            store.record(&writer.next_entries());
        }
    }
}

impl Writer {
    fn next_entries(&mut self) -> Vec<Entry> {
        let mut batch = LaunchBatch { first_shape: self.shapes.len() as u64, ..LaunchBatch::default() };
        let (mut entries, mut counts) = (Vec::new(), Vec::new());
        for event in self.events.try_iter().take(EVENTS_PER_LINE) {
            match event {
                Event::Enqueued { dispatch_id, number, shape } => {
                    let shape = *self.shapes.entry(shape).or_insert_with(|| {
                        batch.shapes.push(shape);
                        batch.first_shape + batch.shapes.len() as u64 - 1
                    });
                    batch.enqueued.push((dispatch_id, number, shape));
                }
                Event::Counts(row) => counts.push(row),
                Event::Engine(engine) => entries.push(Entry::Engine(*engine)),
            }
        }
        batch.completed.extend(self.completions.try_iter().take(EVENTS_PER_LINE));
        batch.base_ns = batch.completed.iter().map(|&(_, start_ns, _)| start_ns).min().unwrap_or(0);
        batch.completed.iter_mut().for_each(|(_, start_ns, _)| *start_ns -= batch.base_ns);
        if !(batch.enqueued.is_empty() && batch.completed.is_empty()) {
            entries.push(Entry::Launches(batch));
        }
        entries.extend((!counts.is_empty()).then_some(Entry::Counts(counts)));
        entries
    }
}

#[cfg(test)]
mod tests {
    use att_capture::journal::{Header, Journal, VERSION};
    use att_model::{Launch, known};

    use super::*;

    #[test]
    fn a_launch_does_not_wait_for_the_writer() {
        let backlog = Backlog::new();
        let mut writer = lock(&backlog.writer);
        backlog.enqueued(1, 1, Shape::default());
        backlog.urgent_counts((7, 1, 1));
        backlog.completed(1, 10, 20);
        assert!(
            matches!(&writer.next_entries()[..], [Entry::Launches(_), Entry::Counts(rows)] if rows == &[(7, 1, 1)])
        );
    }

    #[test]
    fn urgent_counts_wake_the_background_thread() {
        let backlog = &*Box::leak(Box::new(Backlog::new()));
        let (sender, woken) = std::sync::mpsc::channel();
        let keeper = thread::spawn(move || {
            thread::park();
            sender.send(())
        });
        backlog.keeper.set(keeper.thread().clone()).unwrap();
        backlog.urgent_counts((7, 1, 1));
        assert_eq!(woken.recv_timeout(std::time::Duration::from_secs(60)), Ok(()));
    }

    #[test]
    fn launches_read_back_as_they_were_queued() {
        let folder = tempfile::tempdir().unwrap();
        let (store, backlog) = (Store::create(folder.path().to_owned(), true).unwrap(), Backlog::new());
        store.record(&[Entry::Process(Header { version: VERSION, ..Header::default() })]);
        let launch = |id: u64| Launch {
            dispatch_id: id,
            number: known(id / 2),
            shape: Shape { kernel_id: id % 3, grid: Some([id as u32 / 2000, 1, 1]), ..Shape::default() },
            start_ns: Some(1_000_000 - id),
            end_ns: Some(2_000_000 + id),
        };
        let launches: Vec<_> = (1..5000).map(launch).collect();
        for launch in &launches {
            backlog.enqueued(launch.dispatch_id, launch.number.unwrap_or(0), launch.shape);
            backlog.completed(launch.dispatch_id, launch.start_ns.unwrap(), launch.end_ns.unwrap());
        }
        backlog.flush(&store);
        assert_eq!(Journal::read(folder.path()).unwrap().process.launches, launches);
    }
}
