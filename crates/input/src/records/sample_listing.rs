//! PC samples that were converted for the viewer: a `code.json` with counts for each instruction.

use std::path::Path;

use att_formats::archive::first_bytes;
use att_model::service::{PcSample, SampleState, ServiceRecord};
use att_model::{Code, Process, Result, known, without_bom};
use serde::Deserialize;
use serde_json::Value;

use super::intake::Intake;

/// No listing comes near this, and it is read whole.
const LARGEST: u64 = 64 << 20;
/// Each count becomes that many records, so a small file could stand for any number.
const MOST_SAMPLES: u64 = 1 << 24;

#[derive(Deserialize)]
struct Listing {
    header: Vec<String>,
    code: Vec<Vec<Value>>,
}

impl Listing {
    fn of(path: &Path) -> Option<Self> {
        let bytes = first_bytes(path, LARGEST);
        memchr::memmem::find(&bytes, b"\"PC_Issued\"")?;
        serde_json::from_slice(without_bom(&bytes)).ok()
    }

    fn cell<'a>(&self, row: &'a [Value], title: &str) -> &'a Value {
        let column = self.header.iter().take(64).position(|it| it == title);
        column.and_then(|column| row.get(column)).unwrap_or(&Value::Null)
    }

    /// Each state in which an instruction was sampled, and how often.
    fn counts(&self, row: &[Value]) -> Vec<(SampleState, u64)> {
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

    fn samples(&self) -> u64 {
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

pub(super) fn read(intake: &mut Intake, path: &Path) -> Result<()> {
    let listing = Listing::of(path).filter(|listing| listing.samples() <= MOST_SAMPLES).ok_or_else(|| {
        Code::RecordsInvalid.error(format!("{} counts more than {MOST_SAMPLES} samples", path.display()))
    })?;
    let mut source = intake.begin(Process::default());
    for row in &listing.code {
        let pc = listing.cell(row, "Codeobj").as_u64().zip(listing.cell(row, "Vaddr").as_u64());
        let [text, line] = ["ISA", "Source"].map(|title| listing.cell(row, title).as_str().and_then(known));
        // A function's label has the address of its first instruction, which follows it and so replaces it.
        source.code.extend(pc.map(|pc| (pc, (text.map(Into::into), line.map(Into::into)))));
        for (state, count) in listing.counts(row) {
            let sample = ServiceRecord::Sample(PcSample { pc, state: Some(state), ..PcSample::default() });
            (0..count).for_each(|_| intake.add(&mut source, &sample));
        }
    }
    intake.close(&mut source)?;
    intake.sources.push(source);
    Ok(())
}
