//! Blocks of bytes, in memory up to a limit and in a temporary file beyond it.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use crate::{IoContext, Result, lock};

/// Unpacked, a block of instructions still fits the second-level cache.
pub(super) const BLOCK_BYTES: usize = 64 << 10;
/// 16 MiB, or nearly two million instructions.
const BLOCKS_IN_MEMORY: usize = 256;

pub(super) type Bytes = Box<[u8; BLOCK_BYTES]>;

/// Where [`PackedList`](super::PackedList)s keep their items.
#[derive(Debug)]
pub struct BlockStore {
    folder: PathBuf,
    most_in_memory: usize,
    /// It has no name, so not even a kill leaves it behind.
    file: OnceLock<Option<File>>,
    room: Mutex<Room>,
}

#[derive(Debug, Default)]
struct Room {
    in_memory: usize,
    spare: Vec<Bytes>,
    file_length: u64,
    free_offsets: Vec<u64>,
}

/// A full block. Dropping it frees its place for the next.
#[derive(Debug)]
pub(super) struct Block {
    pub store: Arc<BlockStore>,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Memory(Bytes),
    File(u64),
}

impl BlockStore {
    /// Its file is created in `folder`, and only if it is needed.
    pub fn new(folder: impl Into<PathBuf>) -> Arc<Self> {
        Self::with_limit(folder.into(), BLOCKS_IN_MEMORY)
    }

    pub(super) fn with_limit(folder: PathBuf, most_in_memory: usize) -> Arc<Self> {
        Arc::new(Self { folder, most_in_memory, file: OnceLock::new(), room: Mutex::default() })
    }

    /// A block to fill, with any content.
    pub(super) fn blank(&self) -> Bytes {
        let spare = lock(&self.room).spare.pop();
        spare.unwrap_or_else(|| vec![0; BLOCK_BYTES].try_into().expect("the length is the array's"))
    }

    pub(super) fn keep(self: &Arc<Self>, bytes: Bytes) -> Block {
        let is_full = lock(&self.room).in_memory >= self.most_in_memory;
        // The file only saves memory, so a block that cannot be written stays where it is.
        let offset = if is_full { self.write(&bytes) } else { None };
        let mut room = lock(&self.room);
        let place = match offset {
            Some(offset) => {
                room.spare.push(bytes);
                Place::File(offset)
            }
            None => {
                room.in_memory += 1;
                Place::Memory(bytes)
            }
        };
        Block { store: self.clone(), place }
    }

    fn file(&self) -> Option<&File> {
        self.file.get_or_init(|| tempfile::tempfile_in(&self.folder).ok()).as_ref()
    }

    fn write(&self, bytes: &Bytes) -> Option<u64> {
        let file = self.file()?;
        let mut room = lock(&self.room);
        let offset = room.free_offsets.pop().unwrap_or(room.file_length);
        room.file_length = room.file_length.max(offset + BLOCK_BYTES as u64);
        drop(room);
        if file.write_all_at(&bytes[..], offset).is_err() {
            lock(&self.room).free_offsets.push(offset);
            return None;
        }
        Some(offset)
    }
}

impl Block {
    /// Shows its bytes to `read`.
    pub fn read(&self, read: impl FnOnce(&[u8; BLOCK_BYTES])) -> Result<()> {
        let store = &self.store;
        match &self.place {
            Place::Memory(bytes) => read(bytes),
            Place::File(offset) => {
                let (file, mut bytes) = (store.file().expect("the block was written to it"), store.blank());
                file.read_exact_at(&mut bytes[..], *offset).at("read a temporary file in", &store.folder)?;
                read(&bytes);
                lock(&store.room).spare.push(bytes);
            }
        }
        Ok(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut room = lock(&self.store.room);
        match std::mem::replace(&mut self.place, Place::File(0)) {
            Place::Memory(bytes) => {
                room.in_memory -= 1;
                room.spare.push(bytes);
            }
            Place::File(offset) => room.free_offsets.push(offset),
        }
    }
}
