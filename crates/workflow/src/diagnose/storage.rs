//! Traces that were lost on their way to the disk. That is known, and so outranks what their absence suggests.

use std::path::Path;

use att_model::{Code, Error};

use super::finding::{Diagnosis, Finding};
use crate::processes::TracedProcess;

/// The codes of a failed write.
const FAILED_WRITES: [Code; 4] = [Code::DiskFull, Code::PermissionDenied, Code::OutputRemoved, Code::Io];
/// The findings that are inferred from what is not there.
const GUESSES: [Code; 5] =
    [Code::NoWaves, Code::NoWavesOnCu, Code::TraceNotDelivered, Code::ToolNotLoaded, Code::NoKernelLaunched];

impl Diagnosis {
    /// Makes a failed write the capture's failure, if there was one. No flag mends that, so none is offered.
    pub fn put_storage_first(&mut self, processes: &[TracedProcess], root: &Path) {
        let mut problems = processes.iter().flat_map(|process| &process.journal.problems);
        let told = problems.find(|problem| problem.is_any(&FAILED_WRITES)).cloned();
        // On a disk with no room at all, the tool could not even write down why.
        let Some(cause) = told.or_else(|| self.failure.as_ref().and_then(|_| full_disk(root))) else {
            return;
        };
        let others = self.failure.take().into_iter().chain(std::mem::take(&mut self.warnings));
        let others = others.filter(|finding| finding.error != cause && !finding.error.is_any(&GUESSES));
        self.warnings = others.map(|finding| Finding::from(finding.error)).collect();
        self.failure = Some(cause.into());
    }
}

fn full_disk(root: &Path) -> Option<Error> {
    let disk = rustix::fs::statvfs(root).ok()?;
    // Some file systems report no sizes at all.
    let is_full = disk.f_blocks > 0 && disk.f_bfree == 0 || disk.f_files > 0 && disk.f_ffree == 0;
    is_full.then(|| Error::io("write in", root, &std::io::ErrorKind::StorageFull.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_failed_write_takes_the_place_of_a_guess_and_of_its_fix() {
        for code in FAILED_WRITES {
            let guess =
                Finding::with_fix(Code::NoWavesOnCu, String::new(), "{}", vec![("target_cu", "2".into())]);
            let mut diagnosis = Diagnosis { failure: Some(guess), warnings: Vec::new() };
            let mut process = TracedProcess::default();
            process.journal.problems.push(code.error("cannot write"));
            diagnosis.put_storage_first(&[process], Path::new("."));
            assert_eq!(diagnosis.failure.as_ref().unwrap().error.code, code);
            assert!(diagnosis.warnings.is_empty() && diagnosis.fix().is_empty());
        }
    }
}
