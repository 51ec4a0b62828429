//! One record in the SDK's buffer, and what turns it into one of ours.

use att_sys::sdk::rocprofiler_record_header_t;

use super::kinds::Kind;
use crate::recorder::Recorder;
use crate::records::Batch;

/// Adds our record to the batch, unless a filter leaves it out.
///
/// It is unsafe because it trusts the record to be of the kind that it was written for.
pub(super) type Translate = unsafe fn(&Buffered<'_>, &mut Batch<'_>);

pub(super) struct Buffered<'a> {
    pub header: rocprofiler_record_header_t,
    pub kind: &'a Kind,
    pub recorder: &'a Recorder,
}

impl Buffered<'_> {
    /// The record, no further than its own size. Fields that this SDK lacks are 0.
    ///
    /// # Safety
    /// `T` is the kind's struct, or the start of it, and holds only numbers.
    pub unsafe fn read<T: Default>(&self) -> T {
        let mut record = T::default();
        // SAFETY: every record starts with its size, and both sides have as many bytes as are copied.
        unsafe {
            let size = self.header.payload.cast::<usize>().read_unaligned().min(size_of::<T>());
            (&raw mut record).cast::<u8>().copy_from_nonoverlapping(self.header.payload.cast(), size);
        }
        record
    }
}
