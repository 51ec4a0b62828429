//! Validation of any input, with the built-in decoder for what only raw traces show.

use std::cell::{LazyCell, RefCell};
use std::ops::ControlFlow;
use std::path::PathBuf;

use att_bundle::{Checks, Examined, Finding, Level, Progress, RawDepth, Validation, codes, validate_with};
use att_capture::options::DecoderChoice;
use att_decode::{DecodeOptions, RawCapture};
use att_model::{EngineProblem, Error, Result, WaveSource};

use crate::Input;
use crate::raw::{Disassemblers, RawIndex, by_trace_file};

impl Input {
    /// Checks a folder or an archive. With `raw_is_enough`, a raw trace needs no bundle.
    pub fn validate(&self, raw_is_enough: bool, progress: Progress<'_>) -> Result<Validation> {
        self.require_folder()?;
        let capture = self.find_raw();
        let dispatches = LazyCell::new(|| capture.as_ref().map(by_trace_file).unwrap_or_default());
        let disassemblers = RefCell::new(Disassemblers::default());
        let examine = |files: &[PathBuf], depth| {
            let capture = capture.as_ref().map_err(Error::clone)?;
            let &index = files.iter().find_map(|file| dispatches.get(file)).ok_or_else(|| too_deep(files))?;
            let with_code = depth == RawDepth::Code && disassemblers.borrow_mut().serve(capture, index);
            self.examine(capture, index, if with_code { RawDepth::Code } else { RawDepth::Tokens })
        };
        let checks = Checks { raw_is_enough, examine_raw: Some(&examine), progress };
        let mut validation = validate_with(&self.contents, checks).map_err(|error| self.explain(error))?;

        let mut findings = std::mem::take(&mut validation.findings);
        // Only the journal knows of a dispatch that has lost all its files.
        let lost = capture.iter().flat_map(|capture| &capture.warnings);
        let lost = lost.filter(|warning| warning.code == EngineProblem::TRUNCATED);
        findings.extend(lost.map(|warning| Level::Warning.finding(warning.clone())));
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

    pub(crate) fn require_folder(&self) -> Result<()> {
        if self.unpacked.is_dir() {
            return Ok(());
        }
        let message = format!("{} is neither a folder nor an archive", self.path.display());
        Err(Error::new("not_a_capture", message)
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
        let trace = source.stream(&mut |_, _| ControlFlow::Continue(()))?;
        Ok(Examined {
            info: trace.info,
            engines: trace.engines.into_iter().map(|engine| engine.health).collect(),
            depth,
        })
    }
}

fn too_deep(files: &[PathBuf]) -> Error {
    let folder = files.first().and_then(|file| file.parent()).unwrap_or(".".as_ref());
    Error::new(
        codes::NOT_DECODED,
        format!("the traces in {} are not sought from this far above", folder.display()),
    )
    .hint("give a folder nearer to them")
}
