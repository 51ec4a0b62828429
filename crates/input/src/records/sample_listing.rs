//! PC samples that were converted for the viewer: a `code.json` with counts for each instruction.

use std::path::Path;

use att_formats::archive::first_bytes;
use att_model::service::SampleState;
use att_model::without_bom;
use serde::Deserialize;
use serde_json::Value;

/// No listing comes near this, and it is read whole.
const LARGEST: u64 = 64 << 20;

#[derive(Deserialize)]
pub(super) struct Listing {
    header: Vec<String>,
    pub code: Vec<Vec<Value>>,
}

impl Listing {
    pub fn of(path: &Path) -> Option<Self> {
        let bytes = first_bytes(path, LARGEST);
        memchr::memmem::find(&bytes, b"\"PC_Issued\"")?;
        serde_json::from_slice(without_bom(&bytes)).ok()
    }

    pub fn cell<'a>(&self, row: &'a [Value], title: &str) -> &'a Value {
        let column = self.header.iter().take(64).position(|it| it == title);
        column.and_then(|column| row.get(column)).unwrap_or(&Value::Null)
    }

    /// Each state in which an instruction was sampled, and how often.
    pub fn counts(&self, row: &[Value]) -> Vec<(SampleState, u64)> {
        let issued = (SampleState { issued: true, ..SampleState::default() }, self.cell(row, "PC_Issued"));
        let reasons = self.cell(row, "Stall_Reasons").as_array().into_iter().flatten().zip(0..u8::MAX);
        let stalled = reasons
            .map(|(count, stall_reason)| (SampleState { stall_reason, ..SampleState::default() }, count));
        [issued]
            .into_iter()
            .chain(stalled)
            .map(|(state, count)| (state, count.as_u64().unwrap_or(0)))
            .collect()
    }

    pub fn samples(&self) -> u64 {
        self.code.iter().flat_map(|row| self.counts(row)).fold(0, |sum, (_, count)| sum.saturating_add(count))
    }
}

/// Whether the file is a listing with samples, and none of a thread trace's hits.
pub(super) fn has_samples(path: &Path) -> bool {
    Listing::of(path).is_some_and(|listing| {
        listing.samples() > 0
            && listing.code.iter().all(|row| listing.cell(row, "Hit").as_u64().unwrap_or(0) == 0)
    })
}
