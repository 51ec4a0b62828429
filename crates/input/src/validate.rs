//! Validation of any input, with the built-in decoder for what only raw traces show.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use att_bundle::{Checks, Examined, Finding, Level, Progress, RawDepth, Validation};
use att_capture::options::DecoderChoice;
use att_capture::scan::{RawIndex, Role, Scan};
use att_decode::{DecodeOptions, RawCapture};
use att_formats::rocpd;
use att_model::{Code, Result, WaveSource};
use att_rocm::KeptText;

use crate::input::Input;
use crate::raw::Disassemblers;
use crate::records::JournalAlone;

/// Checks the files in a folder, and decodes nothing. `Err` means that it could not be looked through.
pub fn validate(root: &Path) -> Result<Validation> {
    validate_fresh(root, &[])
}

/// The same, but the waves of the UI folders that were `just_written` are not read back. Those have their links resolved.
pub fn validate_fresh(root: &Path, just_written: &[PathBuf]) -> Result<Validation> {
    let checks = Checks {
        raw_is_enough: false,
        examine_raw: None,
        check_database: &rocpd::check,
        just_written,
        progress: &|_| (),
    };
    let scan = Scan::of(root)?;
    let mut validation = att_bundle::validate(&scan, checks)?;
    if scan.has(Role::Records) {
        do_without_traces(&mut validation, &scan);
    }
    Ok(validation)
}

/// A run of the other services is whole without a thread trace, unless part of one is there.
fn do_without_traces(validation: &mut Validation, scan: &Scan) {
    if !scan.has_thread_trace() {
        let of_traces = [Code::RawMissing, Code::NoTrace, Code::NotDecoded, Code::DatabaseMissing];
        validation.findings.retain(|finding| !finding.problem.is_any(&of_traces));
        validation.add([]);
    }
}

impl Input {
    /// Checks a folder or an archive. With `raw_is_enough`, a raw trace needs no bundle.
    pub fn validate(&self, raw_is_enough: bool, progress: Progress<'_>) -> Result<Validation> {
        self.require_folder()?;
        let capture = self.find_raw();
        let disassemblers = RefCell::new(Disassemblers::default());
        let examine = |index, depth| {
            let with_code = depth == RawDepth::Code && disassemblers.borrow_mut().serve(&capture, index);
            self.examine(&capture, index, if with_code { RawDepth::Code } else { RawDepth::Tokens })
        };
        let checks = Checks {
            raw_is_enough,
            examine_raw: Some(&examine),
            check_database: &rocpd::check,
            just_written: &[],
            progress,
        };
        let mut validation = att_bundle::validate(&self.scan, checks).map_err(|error| self.explain(error))?;

        if self.has_records() {
            self.check_records(&mut validation);
        }
        let mut findings = std::mem::take(&mut validation.findings);
        // Only the journal knows of a dispatch that has lost all its files.
        let lost = capture.warnings.iter().filter(|warning| warning.code == Code::TraceTruncated);
        findings.extend(lost.map(|warning| Level::Warning.finding(warning.clone())));
        let damaged = self.scan.files(Role::Disassembly).filter_map(|path| KeptText::read(path).err());
        findings.extend(damaged.map(|warning| Level::Warning.finding(warning)));
        if self.is_archive() {
            validation.root = self.path.to_string_lossy().into_owned();
            findings.extend(
                att_formats::archive::verify_checksum(&self.path)
                    .err()
                    .map(|error| Level::Error.finding(error)),
            );
        }
        validation
            .add(findings.into_iter().map(|found| Finding { problem: self.explain(found.problem), ..found }));
        Ok(validation)
    }

    /// Reads the records. Beside a thread trace, a file that cannot be read is only a warning.
    fn check_records(&self, validation: &mut Validation) {
        let (sources, problems) = self.read_records(JournalAlone::IsPassedOver);
        let files = self.result_files().iter().filter(|file| file.bytes > 0);
        validation.record_files = files.map(|file| self.scan.relative(&file.path_of_records())).collect();
        if !sources.is_empty() || !problems.is_empty() || self.scan.has(Role::Records) {
            do_without_traces(validation, &self.scan);
        }
        for problem in problems {
            let is_fatal = problem.is_failure() && !self.scan.has_thread_trace();
            let problem = problem.into_error();
            // The integrity check has told of those already.
            if !validation.findings.iter().any(|found| found.problem == problem) {
                validation
                    .findings
                    .push(if is_fatal { Level::Error } else { Level::Warning }.finding(problem));
            }
        }
    }

    pub(crate) fn require_folder(&self) -> Result<()> {
        if self.unpacked.is_dir() {
            return Ok(());
        }
        let message = format!("{} is neither a folder nor an archive", self.path.display());
        Err(Code::NotACapture
            .error(message)
            .hint("give a capture's output folder, or a ui_output_* folder in it"))
    }

    fn examine(&self, capture: &RawCapture, index: RawIndex, depth: RawDepth) -> Result<Examined> {
        let options = DecodeOptions {
            decoder: DecoderChoice::Builtin,
            dispatch_ids: Vec::new(),
            ..self.options.clone()
        };
        let mut chosen = self.choose_raw(capture, &[index])?;
        if depth == RawDepth::Tokens {
            chosen.processes.iter_mut().for_each(|process| process.code_objects.clear());
        }
        let source = att_decode::sources(&chosen, &options)?.0.swap_remove(0);
        let trace = source.stream_instructions(&mut |_, _, _| ControlFlow::Continue(()))?;
        Ok(Examined {
            info: trace.info,
            engines: trace.engines.into_iter().map(|engine| engine.health).collect(),
            depth,
        })
    }
}
