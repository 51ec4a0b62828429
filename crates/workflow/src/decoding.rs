//! Decoding what a run of the application left.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Mutex;

use att_analysis::{Report, Scope};
use att_decode::{DecodeOptions, Decoded, Existing, RawCapture, Reader, WaveFiles};
use att_model::{Result, WaveSource, lock};

use crate::console::Console;

/// The report of a run's largest trace, which is made while that is decoded.
#[derive(Debug, Default)]
pub struct FirstReport(Mutex<Option<Report>>);

impl FirstReport {
    /// It, if a trace had waves.
    pub fn get(&self) -> Option<Report> {
        lock(&self.0).clone()
    }

    /// Of several decodings, that with the most instructions counts.
    fn offer(&self, source: &dyn WaveSource) {
        // No fault of the analysis may cost a capture its bundle, or change the exit status.
        let analysis = catch_unwind(AssertUnwindSafe(|| att_analysis::analyse(source, &Scope::default())));
        let Ok(Ok(analysis)) = analysis else { return };
        let mut best = lock(&self.0);
        if analysis.report.coverage.instructions > best.as_ref().map_or(0, |best| best.coverage.instructions)
        {
            *best = Some(analysis.report);
        }
    }
}

/// Decodes `folder`: a root, or one process's folder. The problems of single engines are left to the caller.
pub(crate) fn decode_run(
    folder: &Path,
    output: Option<&Path>,
    options: &DecodeOptions,
    report: Option<&FirstReport>,
    console: &dyn Console,
) -> Result<Decoded> {
    let capture = RawCapture::find(folder)?.taken_here();
    // A trigger, or the tool itself, may have decoded some traces already.
    let options = DecodeOptions { existing: Existing::Keep, ..options.clone() };
    let _indicator = console.decoding(&options.progress);
    // Who leaves out wave files is in a hurry.
    let report = report.filter(|_| options.wave_files == WaveFiles::All);
    let offer = report.map(|report| |source: &dyn WaveSource| report.offer(source));
    att_decode::decode_for(offer.as_ref().map(|offer| offer as Reader<'_>), &capture, output, &options)
}
