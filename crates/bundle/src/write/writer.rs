//! The bundle of one dispatch, from its first wave to its place in the output folder.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::{Arc, Mutex};

use att_model::{BlockStore, CodeTable, Error, IoContext, MarkerLayout, PackedPart, Pc, Result, Wave, lock};

use crate::names::{self, BundleName};
use crate::write::code::{self, FunctionMarker, RowCost};
use crate::write::engine::{self, EngineFiles, EngineWriter};
use crate::write::index::{self, IndexedWave};
use crate::write::occupancy::{self, KernelNumbers, Kernels};
use crate::write::staging::{OutputFolder, Stage};
use crate::write::states::{self, Run, STATES, StateLog};
use crate::write::text::Text;
use crate::write::wave;
use crate::{Sidecar, snapshots};

/// What one thread needs to write a wave, and what it has gathered.
#[derive(Debug, Default)]
struct ThreadState {
    formatter: wave::Formatter,
    runs: [Run; STATES],
    waves: Vec<IndexedWave>,
}

/// Takes the waves of one dispatch, from any thread. If dropped, it leaves nothing behind.
pub struct BundleWriter {
    stage: Stage,
    gfxip: u8,
    store: Arc<BlockStore>,
    /// A thread takes one out for each wave, so there are as many as threads ever wrote at once.
    thread_states: Mutex<Vec<ThreadState>>,
    states: [StateLog; STATES],
}

impl BundleWriter {
    /// Starts a bundle for an architecture's major version.
    pub fn new(output: &OutputFolder, name: BundleName, gfxip: u8, store: Arc<BlockStore>) -> Result<Self> {
        let stage = output.stage(name)?;
        let states =
            std::array::from_fn(|state| StateLog::new(state as u8, &stage.ui_folder, &stage.scratch()));
        Ok(Self { stage, gfxip, store, thread_states: Mutex::default(), states })
    }

    /// The writer for an engine's other records.
    pub fn engine(&self, shader_engine: u32) -> EngineWriter {
        EngineWriter::new(&self.stage.ui_folder, &self.stage.scratch(), shader_engine)
    }

    /// Adds a wave, which begins with its `packed` part, to the statistics and, `with_file`, to everything else.
    pub fn add_wave(&self, code: &CodeTable, wave: &Wave, packed: PackedPart, with_file: bool) -> Result<()> {
        let mut thread = lock(&self.thread_states).pop().unwrap_or_default();
        thread.formatter.catch_up(code, self.gfxip);
        if with_file {
            let path = self.stage.ui_folder.join(names::wave(wave.key));
            let (mut text, mut time) = (Text::new(File::create_new(&path).at("create", &path)?), wave.begin);
            thread.formatter.format(&mut text, (wave, packed), &self.store, |piece| {
                time = states::split(time, piece, &mut thread.runs);
                self.states.iter().zip(&thread.runs).try_for_each(|(log, run)| log.add(run))
            })?;
            text.finish().at("write", &path)?;
            thread.waves.push((wave.key, wave.begin, wave.end));
        } else {
            thread.formatter.count(wave, packed)?;
        }
        lock(&self.thread_states).push(thread);
        Ok(())
    }

    /// Writes the `wstates` files ahead, on the guess that no wave to come begins before `horizon`.
    /// A wrong guess costs time, but changes no result.
    pub fn write_states_until(&self, horizon: i64) -> Result<()> {
        self.states.iter().try_for_each(|log| log.go_ahead(horizon))
    }

    /// Once all waves are in: the work that is left on the `wstates` files, as jobs for any threads,
    /// each with its size in arbitrary units.
    pub fn state_jobs(&self) -> impl Iterator<Item = (usize, impl FnOnce() -> Result<()> + Send)> {
        self.states.iter().map(|log| (log.size(), || log.write()))
    }

    /// Once all waves are in: the cost of each row of `code`.
    pub fn costs(&self, code: &CodeTable) -> Vec<RowCost> {
        let mut costs = vec![RowCost::default(); code.rows.len()];
        for thread in lock(&self.thread_states).iter() {
            costs.iter_mut().zip(thread.formatter.costs()).for_each(|(total, part)| total.add(part));
        }
        costs
    }

    /// Writes the files that cover the whole dispatch, `wstates*` apart.
    pub fn close(&self, mut closing: Closing, code: &CodeTable, sidecar: &Sidecar) -> Result<()> {
        let (ui_folder, costs) = (&self.stage.ui_folder, self.costs(code));
        closing.engines.sort_by_key(|engine| engine.shader_engine.to_string());
        code::write_listing(ui_folder, code, &costs, &closing.markers, &closing.marker_layouts)?;
        code::write_stats(&self.stage.stats_csv(), code, &costs)?;
        let mut logs: Vec<_> = closing.engines.iter_mut().map(|engine| &mut engine.occupancy).collect();
        occupancy::write(ui_folder, &mut logs, &closing.kernels)?;
        engine::write_realtime(ui_folder, &mut closing.engines)?;
        snapshots::write(ui_folder, closing.sources)?;
        let waves: Vec<_> = lock(&self.thread_states)
            .iter_mut()
            .flat_map(|thread| std::mem::take(&mut thread.waves))
            .collect();
        index::write(ui_folder, self.gfxip, &sidecar.dispatch.counter_names, &waves, &closing.engines)
    }

    /// After [`Self::close`]: puts the bundle in the output folder, in place of any earlier one.
    /// Returns warnings, or fails with [`BUNDLE_HAS_MORE`](crate::BUNDLE_HAS_MORE) and changes nothing.
    pub fn publish(self, sidecar: &Sidecar) -> Result<Vec<Error>> {
        self.state_jobs().try_for_each(|(_, job)| job())?;
        self.stage.publish(sidecar)
    }
}

/// What [`BundleWriter::close`] needs beside the waves.
#[derive(Debug)]
pub struct Closing {
    engines: Vec<EngineFiles>,
    kernels: Kernels,
    /// The names of `s_ttracedata` markers.
    pub markers: Vec<FunctionMarker>,
    /// Their form, by code object.
    pub marker_layouts: BTreeMap<u64, MarkerLayout>,
    /// The source files to copy, by the path in the listing, with their content.
    pub sources: Vec<(String, Vec<u8>)>,
}

impl Closing {
    /// Numbers the dispatch's kernels, so the dispatches of a process must come here in order.
    /// `engines` are ascending. `identify` gives an entry point as it is to be written, and its symbol.
    pub fn new(
        engines: Vec<EngineFiles>,
        numbers: &mut KernelNumbers,
        identify: impl Fn(Pc) -> (Pc, Option<String>) + Sync,
    ) -> Self {
        let logs: Vec<_> = engines.iter().map(|engine| &engine.occupancy).collect();
        Self {
            kernels: numbers.extend(&logs, &identify),
            engines,
            markers: Vec::new(),
            marker_layouts: BTreeMap::new(),
            sources: Vec::new(),
        }
    }

    /// The size of the work, in the units of [`BundleWriter::state_jobs`].
    pub fn size(&self) -> usize {
        self.engines.iter().map(|engine| engine.occupancy.size() / 4).sum()
    }
}
