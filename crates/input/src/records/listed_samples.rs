//! Turns the counts of a [`Listing`] into samples.

use std::path::Path;

use att_model::service::{PcSample, ServiceRecord};
use att_model::{Code, Process, Result, known};

use super::intake::Intake;
use super::sample_listing::Listing;

/// Each count becomes that many records, so a small file could stand for any number.
const MOST_SAMPLES: u64 = 1 << 24;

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
