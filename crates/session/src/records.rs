//! The way of the services' records into their file.
//!
//! A thread of the SDK's own writes a [`Batch`]. One that the application or the GPU waits for queues
//! its records, which takes no lock.

use std::sync::{Arc, Mutex};

use att_model::lock;
use att_model::service::{Call, ServiceRecord, TimedLaunch};
use crossbeam_channel::{Receiver, Sender};
use rustc_hash::FxHashMap;

use crate::store::Store;

/// A batch is written when it has grown to this size.
const BATCH_BYTES: usize = 128 << 10;

/// Records on their way to the file. What is left is written when it is dropped.
pub(crate) struct Batch<'a> {
    store: &'a Store,
    bytes: Vec<u8>,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, bytes: Vec::new() }
    }

    pub fn push(&mut self, record: &ServiceRecord<'_>) {
        att_capture::records::append(record, &mut self.bytes);
        if self.bytes.len() >= BATCH_BYTES {
            self.write();
        }
    }

    fn write(&mut self) {
        if !self.bytes.is_empty() {
            self.store.append_records(&self.bytes);
            self.bytes.clear();
        }
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.write();
    }
}

enum Queued {
    Record(ServiceRecord<'static>),
    /// A ROCTx range or mark, with its text.
    Marker(Call<'static>, Arc<str>),
    /// The name for the launch with that dispatch id, whose record will follow.
    Rename(u64, Arc<str>),
}

pub(crate) struct RecordQueue {
    sender: Sender<Queued>,
    writer: Mutex<Writer>,
}

struct Writer {
    receiver: Receiver<Queued>,
    /// For the launches in flight, by dispatch id.
    names: FxHashMap<u64, Arc<str>>,
}

impl RecordQueue {
    pub fn new() -> Self {
        // Unbounded, so that a slow disk never holds up a launch.
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self { sender, writer: Writer { receiver, names: FxHashMap::default() }.into() }
    }

    pub fn push(&self, record: ServiceRecord<'static>) {
        self.send(Queued::Record(record));
    }

    pub fn push_marker(&self, call: Call<'static>, message: Arc<str>) {
        self.send(Queued::Marker(call, message));
    }

    pub fn rename(&self, dispatch_id: u64, name: Arc<str>) {
        self.send(Queued::Rename(dispatch_id, name));
    }

    fn send(&self, queued: Queued) {
        // The receiver lives as long as the sender.
        let _ = self.sender.send(queued);
    }

    /// Writes what has been queued so far.
    pub fn flush(&self, store: &Store) {
        let Writer { receiver, names } = &mut *lock(&self.writer);
        let mut batch = Batch::new(store);
        for queued in receiver.try_iter().take(receiver.len()) {
            match queued {
                Queued::Record(ServiceRecord::Launch(timed)) => {
                    let name = names.remove(&timed.launch.dispatch_id);
                    batch.push(&ServiceRecord::Launch(TimedLaunch { renamed: name.as_deref(), ..timed }));
                }
                Queued::Record(record) => batch.push(&record),
                Queued::Marker(call, message) => {
                    batch.push(&ServiceRecord::Call(Call { message: Some(&message), ..call }));
                }
                Queued::Rename(dispatch_id, name) => drop(names.insert(dispatch_id, name)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::ops::ControlFlow;

    use att_capture::layout::RECORDS;
    use att_model::Launch;

    use super::*;

    #[test]
    fn a_record_does_not_wait_for_the_writer_and_gets_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let (store, queue) = (Store::create(folder.path().to_owned(), true).unwrap(), RecordQueue::new());
        let writer = lock(&queue.writer);
        queue.rename(2, "step".into());
        for dispatch_id in 1..=10_000 {
            let launch = Launch { dispatch_id, ..Launch::default() };
            queue.push(ServiceRecord::Launch(TimedLaunch { launch, ..TimedLaunch::default() }));
        }
        drop(writer);
        queue.flush(&store);

        let (path, mut read) = (folder.path().join(RECORDS), Vec::new());
        let damaged = att_capture::records::read(&fs::read(&path).unwrap()[..], &path, &mut |record| {
            if let ServiceRecord::Launch(timed) = record {
                read.push((timed.launch.dispatch_id, timed.renamed == Some("step")));
            }
            ControlFlow::Continue(())
        });
        assert_eq!(damaged.unwrap(), 0);
        assert!(read.into_iter().eq((1..=10_000).map(|id| (id, id == 2))));
    }
}
