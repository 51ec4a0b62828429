//! A traced dispatch as a stream of waves. Analyses and exports know nothing else of their input.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::{
    CodeTable, CounterSample, DispatchInfo, DispatchRecord, EngineHealth, Event, Instruction, MarkerLayout,
    Occupancy, PackedList, Pc, Realtime, Result, ShaderData, Wave,
};

/// Takes the waves of a dispatch, each with a table that holds at least its rows. It may take the
/// wave, or swap it for a spent one. `Break` ends the stream early.
pub type WaveVisitor<'a> = dyn FnMut(&Arc<CodeTable>, &mut Wave) -> ControlFlow<()> + 'a;

/// The same, and with each wave the instructions that come before those which it holds.
pub type PackedWaveVisitor<'a> =
    dyn FnMut(&Arc<CodeTable>, &mut Wave, PackedList<Instruction>) -> ControlFlow<()> + 'a;

/// One traced dispatch, raw or in a bundle.
pub trait WaveSource: Send + Sync {
    /// What is known before any wave is read.
    fn info(&self) -> &DispatchInfo;

    /// The architecture's major version, 9 to 12, if a header or an index says.
    fn gfxip(&self) -> Option<u8>;

    /// Reads the dispatch, holding only a few waves at a time, and returns everything else.
    ///
    /// Shader engines come in ascending order, and a slot's waves in the order of their numbers;
    /// otherwise the waves of an engine are only roughly in time order. Blank waves are left out.
    /// Each call gives the same waves in the same order, and the same row at each index. After a
    /// `Break`, the result holds only what was read so far.
    fn stream(&self, visit: &mut WaveVisitor<'_>) -> Result<Trace>;

    /// As [`Self::stream`], for a reader that needs no states. A very long wave may then come packed.
    fn stream_instructions(&self, visit: &mut PackedWaveVisitor<'_>) -> Result<Trace> {
        self.stream(&mut |code, wave| visit(code, wave, PackedList::default()))
    }

    /// The text of a source file that the code table names, from the snapshot taken with the trace.
    fn source_text(&self, path: &str) -> Option<String>;
}

/// Everything in a traced dispatch but its waves.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    /// The dispatch, with what the trace itself adds to [`WaveSource::info`].
    pub info: DispatchInfo,
    /// The waves follow the rules of AMD's decoder before 0.2, or come from a bundle too old to say.
    pub old_decoder: bool,
    /// The whole code table.
    pub code: Arc<CodeTable>,
    /// For each row of `code`, if the source has these and no waves, as a stats CSV does.
    pub totals: Option<Vec<RowTotal>>,
    /// The traced shader engines, ascending.
    pub engines: Vec<EngineRecords>,
    /// The symbol of each entry point in the occupancy and dispatch records, where it has one.
    pub kernel_names: BTreeMap<Pc, String>,
    /// The names of `s_ttracedata` markers by id (value >> 2), where the code objects list them.
    pub marker_names: BTreeMap<u64, String>,
    /// The form of those markers, by code object.
    pub marker_layouts: BTreeMap<u64, MarkerLayout>,
}

/// The sums over all executions of one row of the code table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RowTotal {
    /// Its records.
    pub hits: u64,
    /// Their durations.
    pub cycles: u64,
}

/// The records of one shader engine, its waves apart.
#[derive(Debug, Clone, Default)]
pub struct EngineRecords {
    /// Which engine, and how it decoded.
    pub health: EngineHealth,
    /// Wave starts and ends on all its CUs.
    pub occupancy: Vec<Occupancy>,
    /// Counter samples, in the trace's order.
    pub counters: Vec<CounterSample>,
    /// Values of `s_ttracedata`.
    pub shader_data: Vec<ShaderData>,
    /// Readings of the constant-rate clock.
    pub realtime: Vec<Realtime>,
    /// That clock's frequency in Hz.
    pub realtime_frequency: Option<u64>,
    /// Pipeline events.
    pub events: Vec<Event>,
    /// Kernel launches.
    pub dispatches: Vec<DispatchRecord>,
}

/// A dispatch that is held whole in memory.
#[derive(Debug, Clone, Default)]
pub struct MemorySource {
    /// The architecture's major version.
    pub gfxip: Option<u8>,
    /// Everything but the waves.
    pub trace: Trace,
    /// The waves, in stream order.
    pub waves: Vec<Wave>,
    /// Source texts by path.
    pub sources: BTreeMap<String, String>,
}

impl WaveSource for MemorySource {
    fn info(&self) -> &DispatchInfo {
        &self.trace.info
    }

    fn gfxip(&self) -> Option<u8> {
        self.gfxip
    }

    fn stream(&self, visit: &mut WaveVisitor<'_>) -> Result<Trace> {
        let _ = self.waves.iter().try_for_each(|wave| visit(&self.trace.code, &mut wave.clone()));
        Ok(self.trace.clone())
    }

    fn source_text(&self, path: &str) -> Option<String> {
        self.sources.get(path).cloned()
    }
}
