//! Gives an archive the text of the instructions that the capture itself did not keep.

use std::collections::BTreeMap;
use std::path::PathBuf;

use att_decode::{RawCapture, SampledCode};
use att_formats::archive::{Content, Member};
use att_model::{Error, IoContext, Result};
use att_rocm::KeptText;

use crate::input::Input;
use crate::raw::indexed;

impl Input {
    /// Adds or replaces the members with the text. Returns why some is still lacking.
    pub(super) fn add_text(
        &self,
        capture: &RawCapture,
        sampled: &[SampledCode],
        members: &mut Vec<Member>,
    ) -> Result<Option<Error>> {
        let all: Vec<_> = indexed(capture).map(|(index, _)| index).collect();
        // Why a file cannot be unpacked is for the validation to say.
        let unpacked = all.chunk_by(|a, b| a.0 == b.0).filter_map(|own| self.choose_raw(capture, own).ok());
        let processes = unpacked.flat_map(|chosen| chosen.processes);
        let of_traces = processes.map(|process| (process.text_file(), process.needed_text()));
        let of_samples = sampled.iter().map(|code| (code.text_file(), code.text(false)));

        // In rocprofv3's folder, several processes share the file.
        let (mut files, mut lack) = (BTreeMap::<PathBuf, KeptText>::new(), None);
        for (file, text) in of_traces.chain(of_samples) {
            match text {
                Ok(text) => _ = files.entry(file).or_default().join(text),
                Err(error) => lack = Some(error),
            }
        }
        for (file, more) in files {
            let mut text = KeptText::read(&file).unwrap_or_default();
            if let Ok(path) = file.strip_prefix(&self.unpacked)
                && text.join(more)
            {
                let content = Content::Bytes(text.to_bytes().at("pack", &file)?);
                members.retain(|member| member.path != path);
                members.push(Member { path: path.to_owned(), content });
            }
        }
        Ok(lack.map(|error| Error {
            message: format!("whoever reads this archive needs a disassembler, as {}", error.message),
            ..error
        }))
    }
}
