//! Adds waves up, in memory that does not grow with their number.
//!
//! A wave passes three threads. The caller's cuts it into a timeline, the second adds what it tells by itself, and the
//! third what it did together with others.

mod ledger;
mod samples;
mod selected;
mod tally;
mod units;
mod waits;
mod wave;
mod worker;

use std::sync::Arc;

use att_model::{CodeTable, HUGE_ITEM, Instruction, PackedList, Spares, Wave};

use crate::pipe::{Capabilities, HeldWave};
use crate::replay::Script;
use crate::{Model, Onlooker, Timeline};
pub(crate) use ledger::Ledger;
pub(crate) use samples::Sample;
pub(crate) use selected::SelectedPart;
pub(crate) use tally::{LoopTally, Tally};
use units::{Arrival, Units};
pub(crate) use waits::WaitTally;
use worker::Worker;

/// One pass over the waves of a dispatch.
pub(crate) struct Measure {
    capabilities: Capabilities,
    model: Model,
    spent: Arc<Spares<Timeline>>,
    waves: Worker<CutWave, Waves>,
}

/// The result of a pass.
pub(crate) struct Measured {
    pub tally: Tally,
    /// A wave came later than the `lateness` of an earlier one allowed, so the sums are not to be trusted.
    pub overtaken: bool,
}

/// What the first step gives the second. [`Arrival`] explains the lateness.
struct CutWave {
    /// The wave without its lists.
    head: Wave,
    timeline: Timeline,
    /// The first step is the busier, so it follows the loops only for an onlooker.
    has_loops: bool,
    code: Arc<CodeTable>,
    lateness: u64,
}

/// The second step.
struct Waves {
    model: Model,
    tally: Tally,
    spent: Arc<Spares<Timeline>>,
    units: Worker<Arrival, Units>,
}

impl Measure {
    pub fn new(capabilities: Capabilities, model: Model) -> Self {
        let spent = Arc::<Spares<Timeline>>::default();
        let waves = Waves {
            model: model.clone(),
            tally: Tally::new(capabilities, &model),
            spent: spent.clone(),
            units: Worker::start(Units::new(capabilities, &model), Units::add),
        };
        Self { capabilities, model, spent, waves: Worker::start(waves, Waves::add) }
    }

    /// `lateness` is how long before the latest end so far a wave that is still to come may have begun.
    /// The wave may be left without instructions.
    pub fn add(
        &mut self,
        code: &Arc<CodeTable>,
        (wave, earlier): (&mut Wave, &PackedList<Instruction>),
        lateness: u64,
        onlooker: &mut Option<&mut dyn Onlooker>,
    ) {
        if wave.instructions.is_empty() {
            return;
        }
        self.model.program.extend(code);
        let mut timeline = self.spent.take();
        if onlooker.is_none() && earlier.is_empty() {
            timeline.take_records(wave, &self.model.program);
        } else {
            timeline.copy_records((wave, earlier), &self.model.program);
        }
        self.model.cut(wave, earlier.store(), &mut timeline);
        if let Some(onlooker) = onlooker {
            self.model.follow_loops(&mut timeline);
            onlooker.see(&self.model, wave, &timeline);
        }
        let head = Wave { instructions: Vec::new(), timeline: Vec::new(), ..*wave };
        // What is packed takes no memory, but the wave's iterations do.
        let size = timeline.records.rest.capacity().max(timeline.records.len().min(HUGE_ITEM - 1));
        self.waves.send(
            CutWave { head, timeline, has_loops: onlooker.is_some(), code: code.clone(), lateness },
            size,
        );
    }

    /// Whether the capabilities and the model that it took on trust are those of the whole trace.
    pub fn holds_for(&self, capabilities: Capabilities, model: &Model) -> bool {
        self.capabilities == capabilities && self.model.agrees_with(model)
    }

    pub fn finish(self) -> Measured {
        let Waves { mut tally, units, spent, .. } = self.waves.finish();
        // The waves that are still held need the memory.
        drop((spent, self.spent));
        let units = units.finish();
        let overtaken = units.overtaken;
        tally.take_over(units.finish());
        tally.close();
        Measured { tally, overtaken }
    }
}

impl Waves {
    fn add(&mut self, CutWave { head, mut timeline, has_loops, code, lateness }: CutWave) {
        self.model.program.extend(&code);
        if !has_loops {
            self.model.follow_loops(&mut timeline);
        }
        let (capabilities, rows, tally) =
            (self.tally.capabilities, self.model.program.len(), &mut self.tally);
        tally.grow(rows);
        let selected = tally.add_wave(&self.model, &head, &timeline);
        let (serial, stays) = (tally.waves.count as u32, self.model.stays(&timeline));
        let mut wave = HeldWave::new(head.key, serial, &mut timeline, selected, stays, capabilities);
        if capabilities.whole_workgroups {
            wave.script = Script::new(head.key.simd, &timeline, self.model.focus);
        }
        if timeline.records.rest.capacity() < HUGE_ITEM && !timeline.records.is_packed() {
            self.spent.give_back(timeline);
        }
        let (size, dropped_samples) = (wave.weight() / 2, tally.samples.dropped);
        self.units.send(Arrival { wave, cu: head.cu, rows, lateness, dropped_samples }, size);
    }
}
