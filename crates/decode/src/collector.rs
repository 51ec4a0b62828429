//! Gathers what the engines of a dispatch give, for a stream: waves go into its queue, and all else is kept.

use std::ops::ControlFlow;
use std::sync::Arc;

use att_model::{
    BlockStore, CodeTable, EngineRecords, Instruction, PackedList, RELAY_BATCH, Record, Relay, Spares,
    StateSpan, Wave,
};

use crate::engine::EngineSink;
use crate::kept::KeptWaves;

/// Waves, each with the instructions that come before its own.
pub(crate) type Queue = Relay<(Arc<CodeTable>, Wave, PackedList<Instruction>)>;

pub(crate) fn enqueue(
    waves: &mut Queue,
    code: &Arc<CodeTable>,
    wave: Wave,
    earlier: PackedList<Instruction>,
) -> ControlFlow<()> {
    let size = wave.instructions.capacity().max(earlier.len().min(RELAY_BATCH));
    waves.send((code.clone(), wave, earlier), size)
}

/// The pieces of the long wave that comes next.
pub(crate) enum Pieces {
    Joined(Option<Wave>),
    /// Without its states.
    Packed(PackedList<Instruction>, Arc<BlockStore>),
}

pub(crate) struct Collector<'a> {
    pub waves: Queue,
    pub spent: &'a Spares,
    pub pieces: Pieces,
    pub kept: Option<KeptWaves>,
    /// Of the engine at hand.
    pub records: EngineRecords,
    /// The reader wants no more.
    pub stopped: bool,
}

impl Collector<'_> {
    /// Takes a copy of a wave that another sink needs.
    pub fn copy_of_wave(&mut self, code: &Arc<CodeTable>, wave: &Wave) {
        let Wave { mut instructions, mut timeline, .. } = self.spent.take().emptied();
        instructions.extend_from_slice(&wave.instructions);
        if self.needs_states() {
            timeline.extend_from_slice(&wave.timeline);
        }
        let _ = self.send(code, Wave { instructions, timeline, ..*wave });
    }

    fn send(&mut self, code: &Arc<CodeTable>, mut wave: Wave) -> ControlFlow<()> {
        let mut earlier = PackedList::default();
        match &mut self.pieces {
            Pieces::Joined(long) => {
                if let Some(Wave { mut instructions, mut timeline, .. }) = long.take() {
                    instructions.extend_from_slice(&wave.instructions);
                    timeline.extend_from_slice(&wave.timeline);
                    wave = Wave { instructions, timeline, ..wave };
                }
            }
            Pieces::Packed(packed, _) => std::mem::swap(packed, &mut earlier),
        }
        // On a full disk the keeping ends, and a later stream decodes again.
        self.kept.take_if(|kept| kept.push(&wave).is_err());
        let flow = enqueue(&mut self.waves, code, wave, earlier);
        self.stopped = flow.is_break();
        flow
    }
}

impl EngineSink for Collector<'_> {
    fn needs_states(&self) -> bool {
        matches!(self.pieces, Pieces::Joined(_))
    }

    fn piece(&mut self, instructions: &[Instruction], states: &[StateSpan]) {
        match &mut self.pieces {
            Pieces::Joined(long) => {
                let long = long.get_or_insert_with(|| self.spent.take().emptied());
                long.instructions.extend_from_slice(instructions);
                long.timeline.extend_from_slice(states);
            }
            Pieces::Packed(packed, store) => packed.extend(instructions, store),
        }
    }

    fn wave(&mut self, code: &Arc<CodeTable>, wave: &mut Wave) -> ControlFlow<()> {
        let wave = std::mem::replace(wave, self.spent.take());
        self.send(code, wave)
    }

    fn record(&mut self, record: &Record<'_>) -> ControlFlow<()> {
        let records = &mut self.records;
        match *record {
            Record::Occupancy(batch) => records.occupancy.extend_from_slice(batch),
            Record::EarlierOccupancy(batch) => drop(records.occupancy.splice(..0, batch.iter().copied())),
            Record::Counters(batch) => records.counters.extend_from_slice(batch),
            Record::ShaderData(batch) => records.shader_data.extend_from_slice(batch),
            Record::Realtime(batch) => records.realtime.extend_from_slice(batch),
            Record::RealtimeFrequency(hertz) => records.realtime_frequency = Some(hertz),
            Record::Event(event) => records.events.push(event),
            Record::Dispatch(dispatch) => records.dispatches.push(dispatch),
            Record::GfxIp(_) | Record::Wave { .. } | Record::Info(_) | Record::OtherSimd(_) => {}
        }
        ControlFlow::Continue(())
    }
}
