//! The raw capture of an input, with all that lies beside it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use att_bundle::Sidecar;
use att_bundle::names::BundleName;
use att_bundle::{RawNote, counter_names};
use att_capture::scan::{RawIndex, Role};
use att_decode::{DecodeOptions, RawCapture, RawDispatch, RawProcess, RawSource};
use att_model::{Result, WaveSource};
use att_rocm::KeptText;

use crate::database;
use crate::input::Input;

impl Input {
    /// The raw traces, with no compressed file left, and with the load addresses and kernels of rocprofv3's
    /// `results.db`. It may have no process. Its files last only as long as this input.
    pub fn raw(&self) -> Result<RawCapture> {
        let mut capture = self.find_raw();
        let is_wanted = |dispatch: &&mut RawDispatch| self.is_wanted(dispatch.info.launch.dispatch_id);
        for process in &mut capture.processes {
            self.unpack_code(process)?;
            process
                .dispatches
                .iter_mut()
                .filter(is_wanted)
                .try_for_each(|dispatch| self.unpack_traces(dispatch))?;
        }
        capture.set_load_addresses(&self.options.load_addresses);
        Ok(capture)
    }

    pub(crate) fn is_wanted(&self, dispatch_id: u64) -> bool {
        self.options.dispatch_ids.is_empty() || self.options.dispatch_ids.contains(&dispatch_id)
    }

    /// The same, with nothing unpacked yet.
    pub(crate) fn find_raw(&self) -> RawCapture {
        let mut capture = RawCapture::new(&self.scan);
        for process in &mut capture.processes {
            capture.warnings.extend(database::add_to(process, &self.scan).err());
        }
        let note = self.raw_note().unwrap_or_else(|error| {
            capture.warnings.push(error);
            RawNote::default()
        });
        for (folder, (process, dispatch)) in self.raw_by_bundle() {
            let info = &mut capture.processes[process].dispatches[dispatch].info;
            if info.counter_names.is_empty() {
                let recorded =
                    Sidecar::beside(&folder).ok().flatten().map(|sidecar| sidecar.dispatch.counter_names);
                info.counter_names = recorded.or_else(|| counter_names(&folder)).unwrap_or_default();
            }
        }
        for dispatch in capture.processes.iter_mut().flat_map(|process| &mut process.dispatches) {
            let noted = note.counter_names.get(&name_of(dispatch).folder());
            if let Some(names) = noted.filter(|_| dispatch.info.counter_names.is_empty()) {
                dispatch.info.counter_names.clone_from(names);
            }
        }
        capture.warnings = capture.warnings.into_iter().map(|warning| self.explain(warning)).collect();
        capture
    }

    pub(crate) fn raw_note(&self) -> Result<RawNote> {
        self.scan.files(Role::RawNote).next().map_or_else(|| Ok(RawNote::default()), RawNote::read)
    }

    /// The raw dispatch behind each place of a bundle, duplicates apart.
    pub(crate) fn raw_by_bundle(&self) -> impl Iterator<Item = (PathBuf, RawIndex)> {
        let originals = self.bundles.iter().filter(|place| !place.is_duplicate);
        originals.filter_map(|place| Some((place.folder.clone(), place.raw?)))
    }

    /// Sources for some dispatches of `capture`, which must be in ascending order.
    pub(crate) fn raw_sources(
        &self,
        capture: &RawCapture,
        wanted: &[RawIndex],
        options: &DecodeOptions,
    ) -> Result<Vec<RawSource>> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let options = DecodeOptions { dispatch_ids: Vec::new(), ..options.clone() };
        let (sources, warnings) = att_decode::sources(&self.choose_raw(capture, wanted)?, &options)?;
        self.warn(warnings);
        Ok(sources)
    }

    /// A capture of those dispatches alone, unpacked.
    pub(crate) fn choose_raw(&self, capture: &RawCapture, wanted: &[RawIndex]) -> Result<RawCapture> {
        let mut chosen = RawCapture { root: capture.root.clone(), ..RawCapture::default() };
        for group in wanted.chunk_by(|a, b| a.0 == b.0) {
            let RawProcess { folder, prefix, code_objects, loads, dispatches, recorded, sdk_path, live } =
                &capture.processes[group[0].0];
            let mut process = RawProcess {
                folder: folder.clone(),
                prefix: prefix.clone(),
                code_objects: code_objects.clone(),
                loads: loads.clone(),
                dispatches: group.iter().map(|&(_, dispatch)| dispatches[dispatch].clone()).collect(),
                recorded: recorded.clone(),
                sdk_path: sdk_path.clone(),
                live: *live,
            };
            self.unpack_code(&mut process)?;
            process.dispatches.iter_mut().try_for_each(|dispatch| self.unpack_traces(dispatch))?;
            chosen.processes.push(process);
        }
        Ok(chosen)
    }

    fn unpack_code(&self, process: &mut RawProcess) -> Result<()> {
        let unpacked =
            process.code_objects.values_mut().try_for_each(|file| self.scratch.unpack_file(&mut file.path));
        unpacked.map_err(|error| self.explain(error))
    }

    fn unpack_traces(&self, dispatch: &mut RawDispatch) -> Result<()> {
        let unpacked =
            dispatch.traces.iter_mut().try_for_each(|trace| self.scratch.unpack_file(&mut trace.path));
        unpacked.map_err(|error| self.explain(error))
    }
}

pub(crate) fn name_of(dispatch: &RawDispatch) -> BundleName {
    BundleName { agent: dispatch.info.gpu.handle, dispatch: dispatch.info.launch.dispatch_id }
}

/// Every dispatch of a capture, with its index.
pub(crate) fn indexed(capture: &RawCapture) -> impl Iterator<Item = (RawIndex, &RawDispatch)> {
    capture.processes.iter().enumerate().flat_map(|(process, raw)| {
        raw.dispatches.iter().enumerate().map(move |(position, dispatch)| ((process, position), dispatch))
    })
}

/// Whether the code that a dispatch ran is here, and it is known where that lay.
pub(crate) fn has_code(capture: &RawCapture, (process, dispatch): RawIndex, source: &RawSource) -> bool {
    let process = &capture.processes[process];
    let has_file =
        process.dispatches[dispatch].code_object.is_none_or(|id| process.code_objects.contains_key(&id));
    has_file && source.info().mangled_kernel().is_some()
}

/// Says whether the code of a dispatch can be had as text. It remembers, as each search loads a library.
#[derive(Debug, Default)]
pub(crate) struct Disassemblers {
    by_chip: BTreeMap<Option<String>, bool>,
    /// By the position of the process.
    kept: BTreeMap<usize, KeptText>,
}

impl Disassemblers {
    pub fn serve(&mut self, capture: &RawCapture, index: RawIndex) -> bool {
        let process = &capture.processes[index.0];
        let dispatch = &process.dispatches[index.1];
        let read = || KeptText::read(&process.text_file()).unwrap_or_default();
        if dispatch.has_text_in(self.kept.entry(index.0).or_insert_with(read)) {
            return true;
        }
        let chip = &dispatch.info.gpu.gfx_target;
        let search = || att_rocm::find_disassembler(process.rocm_folder(), chip.as_deref()).found.is_some();
        *self.by_chip.entry(chip.clone()).or_insert_with(search)
    }
}
