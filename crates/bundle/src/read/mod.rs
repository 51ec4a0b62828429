//! One UI folder as a [`WaveSource`].

pub(crate) mod code;
mod engines;
pub(crate) mod index;
pub(crate) mod occupancy;
mod prefetch;
pub(crate) mod records;
pub(crate) mod wave;

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::names::{self, BundleName};
use crate::{Sidecar, snapshots};
use att_model::{
    Category, CodeIndex, CodeTable, DispatchInfo, EngineHealth, IoContext, Kernel, Result, Trace, Wave,
    WaveKey, WaveSource, WaveVisitor,
};
pub(crate) use engines::Engines;

use crate::json::{parse_file, parse_text_file};
use code::Listing;
use index::{Index, WaveFile};

/// The viewer bundle of one dispatch, ours or rocprofv3's, of any version from the pre-release 3.0.0 on.
#[derive(Debug)]
pub struct Bundle {
    folder: PathBuf,
    info: DispatchInfo,
    index: Index,
    listing: Listing,
    sidecar: Option<Sidecar>,
    snapshots: OnceLock<BTreeMap<String, PathBuf>>,
}

impl Bundle {
    /// Reads the index and the listing of a UI folder. The other files are read as they are needed.
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().at("read", folder)?;
        let index = Index::read(&folder)?;
        let listing = Listing::read(&folder)?;
        let sidecar = Sidecar::beside(&folder)?;
        let info = match &sidecar {
            Some(sidecar) => sidecar.dispatch.clone(),
            None => infer_info(&folder, &index, &listing),
        };
        Ok(Self { folder, info, index, listing, sidecar, snapshots: OnceLock::new() })
    }

    /// The UI folder, with links resolved.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The listing.
    pub fn code(&self) -> &Arc<CodeTable> {
        &self.listing.table
    }

    /// The waves that have a file, ascending by key.
    pub fn waves(&self) -> &[WaveFile] {
        &self.index.waves
    }

    /// The keys of [`Self::waves`].
    pub fn wave_keys(&self) -> Vec<WaveKey> {
        self.index.waves.iter().map(|file| file.key).collect()
    }

    /// Whether wave files were left out on request when it was written.
    pub fn is_partial(&self) -> bool {
        self.sidecar.as_ref().is_some_and(|sidecar| sidecar.partial)
    }

    /// Whether it was made by AMD's decoder before 0.2, or is too old to say.
    pub fn has_old_decoder(&self) -> Result<bool> {
        let mut engines = Engines::default();
        let occupancy = self.folder.join(names::OCCUPANCY);
        if self.sidecar.is_none() && occupancy.is_file() {
            parse_text_file(&occupancy, |json| occupancy::parse(json, self.code(), &mut engines))?;
        }
        Ok(self.shows_old_decoder(&engines))
    }

    fn shows_old_decoder(&self, engines: &Engines) -> bool {
        match self.sidecar {
            Some(_) => self.info.names_old_decoder(),
            // Launch records and events came with 0.2, and every whole trace has some.
            None => engines.iter().all(|engine| engine.events.is_empty() && engine.dispatches.is_empty()),
        }
    }

    /// Reads one of [`Self::waves`] into `wave`, reusing its buffers.
    pub fn read_wave(&self, file: &WaveFile, wave: &mut Wave) -> Result<()> {
        parse_file(&self.folder.join(&file.name), |json| wave::parse(json, &self.listing, wave))?;
        wave.key = file.key;
        Ok(())
    }

    /// Reads everything but the waves.
    fn read_records(&self, engines: &mut Engines) -> Result<Trace> {
        let mut trace = Trace {
            info: self.info.clone(),
            code: Arc::clone(self.code()),
            marker_names: self.listing.marker_names.clone(),
            marker_layouts: self.listing.marker_layouts.clone(),
            ..Trace::default()
        };
        for (engine, name) in &self.index.shader_data {
            let values = &mut engines.get(*engine).shader_data;
            parse_file(&self.folder.join(name), |json| {
                records::shader_data(json, |value| values.push(value))
            })?;
        }
        let files = file_names(&self.folder)?;
        for (engine, name) in files.iter().filter_map(|name| Some((names::counter_engine(name)?, name))) {
            let samples = &mut engines.get(engine).counters;
            parse_file(&self.folder.join(name), |json| {
                records::counters(json, |sample| samples.push(sample))
            })?;
        }
        let present = |name: &str| files.iter().any(|file| file == name).then(|| self.folder.join(name));
        if let Some(path) = present(names::OCCUPANCY) {
            trace.kernel_names = parse_text_file(&path, |json| occupancy::parse(json, self.code(), engines))?;
        }
        if let Some(path) = present(names::REALTIME) {
            parse_file(&path, |json| records::realtime(json, engines))?;
        }
        Ok(trace)
    }
}

impl WaveSource for Bundle {
    fn info(&self) -> &DispatchInfo {
        &self.info
    }

    fn gfxip(&self) -> Option<u8> {
        self.index.gfxip
    }

    fn stream(&self, visit: &mut WaveVisitor<'_>) -> Result<Trace> {
        let mut engines = Engines::default();
        prefetch::in_order(
            &self.index.stream_order(),
            |file, wave| self.read_wave(file, wave),
            |wave: &mut Wave| {
                if wave.is_blank() {
                    return ControlFlow::Continue(());
                }
                count_wave(&mut engines.get(wave.key.shader_engine).health, wave);
                visit(self.code(), wave)
            },
        )?;
        let trace = self.read_records(&mut engines)?;
        let old_decoder = self.shows_old_decoder(&engines);
        Ok(Trace { engines: engines.finish(self.sidecar.as_ref()), old_decoder, ..trace })
    }

    fn source_text(&self, path: &str) -> Option<String> {
        let copy = self.snapshots.get_or_init(|| snapshots::read(&self.folder)).get(path)?;
        Some(String::from_utf8_lossy(&fs::read(copy).ok()?).into_owned())
    }
}

/// What a bundle without a sidecar tells of its dispatch.
pub(crate) fn infer_info(folder: &Path, index: &Index, listing: &Listing) -> DispatchInfo {
    let name = folder.file_name().and_then(|name| BundleName::parse(name.to_str()?));
    let (agent, dispatch_id) = name.map_or((0, 0), |name| (name.agent, name.dispatch));
    // A label's source column holds the demangled name.
    let kernel = listing.main_kernel().map(|label| Kernel {
        symbol: code::symbol(label).into(),
        display_name: Some(if label.source.is_empty() { code::symbol(label) } else { &label.source }.into()),
        ..Kernel::default()
    });
    let counter_names = index.counter_names.clone().unwrap_or_default();
    DispatchInfo { kernel, counter_names, ..DispatchInfo::numbered(agent, dispatch_id) }
}

/// The names in a folder, sorted. A bundle's own are all UTF-8.
pub(crate) fn file_names(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).at("read", folder)? {
        files.extend(entry.at("read", folder)?.file_name().into_string());
    }
    files.sort_unstable();
    Ok(files)
}

/// Adds a wave to its engine's counts.
pub(crate) fn count_wave(health: &mut EngineHealth, wave: &Wave) {
    let lacks_pc = wave.instructions.iter().filter(|record| record.code == CodeIndex::NONE);
    health.waves += u64::from(!wave.instructions.is_empty());
    health.instructions += wave.instructions.len() as u64;
    health.without_pc += lacks_pc.filter(|record| record.category != Category::CONTEXT).count() as u64;
}
