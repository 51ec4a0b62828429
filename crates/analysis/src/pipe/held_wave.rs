//! What is kept of a wave until all the waves that overlap it have come.

use att_model::WaveKey;

use super::capabilities::Capabilities;
use crate::measure::SelectedPart;
use crate::replay::Script;
use crate::{Slice, Slices, Span, Timeline};

#[derive(Debug)]
pub(crate) struct HeldWave {
    pub key: WaveKey,
    /// Tells it from the other held waves.
    pub serial: u32,
    pub life: Span,
    /// From here on, what it did is not known.
    pub lost_at: Option<i64>,
    pub slices: Slices,
    pub barriers: Vec<Slice>,
    /// The issue time and cycles of its matrix instructions that the pipe has not yet run, the last first.
    pub matrix: Vec<(i64, u32)>,
    /// `None` if the scope leaves the whole wave out. It still takes its turns on the pipe.
    pub selected: Option<SelectedPart>,
    /// Its stays in the focus, whichever waves the scope selects.
    pub stays: Vec<Span>,
    /// What it ran, if it may belong to the replay's window.
    pub script: Option<Script>,
    /// Its cycles have been compared with the pipe's, so it is held only for its workgroup.
    pub settled: bool,
}

impl HeldWave {
    /// It may take the timeline's slices.
    pub fn new(
        key: WaveKey,
        serial: u32,
        timeline: &mut Timeline,
        selected: Option<SelectedPart>,
        stays: Vec<Span>,
        capabilities: Capabilities,
    ) -> Self {
        let life = timeline.span;
        // A wave that was cut off, or lost its PCs, may have used the pipe unseen from then on.
        let is_incomplete = timeline.truncated || timeline.resolved_until < life.end;
        let mut wave = Self {
            key,
            serial,
            life,
            lost_at: is_incomplete.then_some(timeline.resolved_until),
            slices: Slices::default(),
            barriers: timeline.barriers.clone(),
            matrix: matrix_issues(timeline),
            selected,
            stays,
            script: None,
            settled: false,
        };
        if capabilities.matrix || (capabilities.whole_workgroups && !wave.barriers.is_empty()) {
            wave.slices = timeline.slices.take();
        }
        if !capabilities.matrix {
            // With no pipe to model, only its barriers and iteration sums are worth their memory.
            wave.selected = wave.selected.map(SelectedPart::sums_only);
            wave.settled = true;
        }
        wave
    }

    /// About its size, in slices.
    pub fn weight(&self) -> usize {
        let script = self.script.as_ref().map_or(0, Script::len);
        self.slices.len() + 3 * self.barriers.len() + 2 * self.stays.len() + script / 2 + 64
    }

    /// From its release at the barrier before, or from its start, to its arrival at the barrier with that number.
    #[inline]
    pub fn approach(&self, number: usize) -> Option<Span> {
        let arrival = self.barriers.get(number)?.span.start;
        let start = number.checked_sub(1).map_or(self.life.start, |before| self.barriers[before].span.end);
        Some(Span::new(start, arrival))
    }
}

/// The last first, so that the pipe can pop them. An opcode whose cycles are unknown is left out, and an
/// issue that damage has put past the wave's end is moved to that end.
fn matrix_issues(timeline: &Timeline) -> Vec<(i64, u32)> {
    let issues = timeline.matrix.iter().rev();
    issues.filter_map(|matrix| Some((matrix.issue.min(timeline.span.end), matrix.cycles?))).collect()
}
