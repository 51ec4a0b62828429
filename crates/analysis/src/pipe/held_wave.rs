//! What is kept of a wave until all the waves that overlap it have come.

use att_model::{LongList, WaveKey};

use super::capabilities::Capabilities;
use crate::measure::SelectedPart;
use crate::replay::Script;
use crate::{MatrixIssue, Slice, Slices, Span, Timeline};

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
    matrix: LongList<MatrixIssue>,
    /// How many of those the pipe has run.
    issued: usize,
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
    /// It may take the timeline's slices and matrix instructions.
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
            matrix: timeline.matrix.take(),
            issued: 0,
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

    /// Whether the pipe has not run all its matrix instructions yet.
    pub fn has_issues(&self) -> bool {
        self.issued < self.matrix.len()
    }

    /// A time before which its next matrix instruction issues, and about `count` more. `None` if fewer are left.
    pub fn time_for_issues(&self, count: usize) -> Option<i64> {
        let (next, last) = self.matrix.get(self.issued).zip(self.matrix.get(self.issued + count))?;
        Some(next.issue.max(last.issue).min(self.life.end) + 1)
    }

    /// Gives the time and cycles of its next matrix instructions that issue before `limit`. An opcode whose cycles
    /// are unknown is left out, and an issue that damage has put past the wave's end is moved to that end.
    pub fn take_issues(&mut self, limit: i64, mut give: impl FnMut(i64, u32)) {
        for (_, stretch) in self.matrix.stretches(self.issued..self.matrix.len()) {
            for matrix in stretch.iter() {
                let issue = matrix.issue.min(self.life.end);
                match matrix.cycles {
                    Some(_) if issue >= limit => return,
                    Some(cycles) => give(issue, cycles),
                    None => {}
                }
                self.issued += 1;
            }
        }
    }
}
