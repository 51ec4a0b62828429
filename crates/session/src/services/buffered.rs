//! Copies of the records in the SDK's buffer, and what turns each into one of ours.
//!
//! SDK 1.0.0 holds up every traced call while a buffer's callback runs. So that only copies, and the writer's
//! thread does the rest.

use std::sync::Mutex;

use att_capture::records::Encoder;
use att_sys::sdk::rocprofiler_record_header_t;

use super::kinds::Kind;
use crate::recorder::Recorder;

/// Adds our record, unless a filter leaves it out.
///
/// It is unsafe because it trusts the record to be of the kind that it was written for.
pub(super) type Translate = unsafe fn(Buffered<'_>, &mut Encoder);

/// The kinds that are traced, each with the function for its struct.
pub(super) type Accepted = [(Kind, Translate)];

/// Records one after another, each after a word with its kind's position. Each starts with its size in bytes.
pub(super) struct Copies {
    accepted: &'static Accepted,
    words: Vec<u64>,
}

/// Memory to use again, as new pages cost more than the copying. The lock is only ever tried: a fork may
/// have copied it.
static SPARE_WORDS: Mutex<Vec<Vec<u64>>> = Mutex::new(Vec::new());

impl Copies {
    /// # Safety
    /// The headers are those of tracing, in a buffer's callback.
    pub unsafe fn of(
        headers: impl Iterator<Item = rocprofiler_record_header_t>,
        accepted: &'static Accepted,
    ) -> Self {
        let mut words = SPARE_WORDS.try_lock().ok().and_then(|mut spares| spares.pop()).unwrap_or_default();
        for header in headers {
            let Some(position) = accepted.iter().position(|(kind, _)| kind.number == header.kind) else {
                continue;
            };
            words.push(position as u64);
            // SAFETY: a record is a struct of whole words, the first of which is its size.
            let word = |index| unsafe { header.payload.cast::<u64>().add(index).read_unaligned() };
            words.extend((0..length_of(word(0))).map(word));
        }
        Self { accepted, words }
    }

    pub fn translate(mut self, recorder: &Recorder, encoder: &mut Encoder) {
        let mut rest = &mut self.words[..];
        while let Some((&mut position, from_record)) = rest.split_first_mut() {
            let words;
            (words, rest) = from_record.split_at_mut(length_of(from_record[0]));
            let (kind, translate) = &self.accepted[position as usize];
            // SAFETY: the record is a copy of one of that kind.
            unsafe { translate(Buffered { words, kind, position: position as u32, recorder }, encoder) };
        }
        if let Ok(mut spares) = SPARE_WORDS.try_lock() {
            self.words.clear();
            spares.push(self.words);
        }
    }
}

/// The words of a record of that size.
fn length_of(size: u64) -> usize {
    (size as usize).div_ceil(8).max(1)
}

/// Our copy of one record.
pub(super) struct Buffered<'a> {
    pub words: &'a mut [u64],
    pub kind: &'a Kind,
    /// That of its kind among the [`Accepted`].
    pub position: u32,
    pub recorder: &'a Recorder,
}

impl Buffered<'_> {
    /// The record, no further than its own size. Fields that this SDK lacks are 0.
    ///
    /// # Safety
    /// `T` is the kind's struct, or the start of it, and holds only numbers.
    pub unsafe fn read<T: Default>(&self) -> T {
        let (start, size) = (self.words.as_ptr(), self.words[0] as usize);
        if size >= size_of::<T>() {
            // SAFETY: the words cover the record's size.
            return unsafe { start.cast::<T>().read() };
        }
        let mut record = T::default();
        // SAFETY: both sides have as many bytes as are copied.
        unsafe { (&raw mut record).cast::<u8>().copy_from_nonoverlapping(start.cast(), size) };
        record
    }
}
