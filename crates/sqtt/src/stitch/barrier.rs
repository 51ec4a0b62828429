//! gfx12 gives no token for some `s_barrier_wait`s. This finds them, and puts them back.

use std::mem::swap;

use att_model::{Category, CodeIndex, Instruction, StateSpan, WaveState};

use super::class::Class;
use super::lines::{LineId, Lines};

/// Real code decides within a few lines; the bound keeps crafted code from taking quadratic time.
const LONGEST_LOOK_AHEAD: usize = 4096;
/// The instructions that it may look at.
pub(super) const INSTRUCTIONS_AHEAD: usize = 2 * LONGEST_LOOK_AHEAD;

/// Whether the instructions `ahead` fit the code from `after` on, with no token spent on the wait before it.
///
/// Passing two instructions for each line looks wrong, but AMD's results depend on it.
pub(super) fn wait_left_no_token(
    lines: &mut Lines<'_>,
    after: Option<LineId>,
    ahead: &[Instruction],
) -> bool {
    if ahead[0].category != Category::IMMED {
        return true;
    }
    let (mut cursor, mut index, mut first_telling_class) = (after, 0, None);
    for _ in 0..LONGEST_LOOK_AHEAD {
        let (Some(id), Some(&Instruction { category, .. })) = (cursor, ahead.get(index)) else { break };
        let class = lines[id].class;
        cursor = lines.follow(id, lines[id].exit(category));
        if cursor.is_none() || class.is_tokenless() {
            index += 1;
            continue;
        }
        let immediate = category == Category::IMMED;
        if !(class.fits(category) || immediate && class.is_maskable()) {
            return false;
        }
        // Immediates and VALU fit almost anywhere. Two other classes that fit settle it.
        let is_telling = !immediate && class != Class::Plain(Category::VALU);
        if is_telling && *first_telling_class.get_or_insert(class) != class {
            break;
        }
        index += 2;
    }
    true
}

/// The omitted waits of the wave at hand.
#[derive(Debug, Default)]
pub(crate) struct OmittedWaits {
    /// The instruction that each wait precedes, ascending, and the wait's line, until it is inserted.
    noted: Vec<(usize, LineId)>,
    /// All that were made for this wave.
    waits: Vec<Instruction>,
    spare_timeline: Vec<StateSpan>,
}

impl OmittedWaits {
    pub(super) fn clear(&mut self) {
        self.noted.clear();
        self.waits.clear();
    }

    pub(super) fn note(&mut self, index: usize, line: LineId) {
        // A wait fills the time between two instructions, so there is room for one, and none before the first.
        if index > self.noted.last().map_or(0, |&(last, _)| last) {
            self.noted.push((index, line));
        }
    }

    /// Makes the waits that were noted among these instructions.
    pub(super) fn make_waits(&mut self, instructions: &mut [Instruction]) {
        self.waits.extend(self.noted.iter().map(|&(index, line)| wait_before(instructions, index, line)));
    }

    /// Inserts the waits that were made last. One may belong after all of `instructions`.
    pub(super) fn insert_into(&mut self, instructions: &mut Vec<Instruction>) {
        let waits = &self.waits[self.waits.len() - self.noted.len()..];
        // From the back, so that each instruction moves only once.
        let mut unmoved = instructions.len();
        instructions.extend_from_slice(waits);
        for (earlier, ((index, _), &wait)) in self.noted.drain(..).zip(waits).enumerate().rev() {
            instructions.copy_within(index..unmoved, index + earlier + 1);
            instructions[index + earlier] = wait;
            unmoved = index;
        }
    }

    /// Once the walk of a wave that began at `begin` is finished.
    pub fn for_timeline(&mut self, begin: i64) -> TimelineWaits<'_> {
        TimelineWaits { waits: &self.waits, end: begin, spare: &mut self.spare_timeline }
    }
}

/// The waits that a timeline does not show yet.
pub(crate) struct TimelineWaits<'a> {
    waits: &'a [Instruction],
    /// Of the states so far.
    end: i64,
    spare: &'a mut Vec<StateSpan>,
}

impl TimelineWaits<'_> {
    /// Cuts each wait out of the state that holds it. One that spans two states leaves them as they are.
    pub fn cut_out_of(&mut self, states: &mut Vec<StateSpan>, are_last: bool) {
        if self.waits.is_empty() {
            return;
        }
        let (split, mut waits, mut end) = (&mut *self.spare, self.waits, self.end);
        split.clear();
        for (index, mut span) in states.iter().copied().enumerate() {
            end += i64::from(span.duration);
            while let [wait, later @ ..] = waits
                && (wait.time < end || are_last && index + 1 == states.len())
            {
                waits = later;
                let before = i64::from(span.duration) - (end - wait.time);
                if before >= 0 && end >= wait.end() {
                    split.push(StateSpan { duration: before as i32, ..span });
                    split.push(StateSpan { state: WaveState::WAIT, duration: wait.duration });
                    span.duration = (end - wait.end()) as i32;
                }
            }
            split.push(span);
        }
        (self.waits, self.end) = (waits, end);
        swap(states, split);
    }
}

/// The wait that fills the time before instruction `index`. If there is no time, that instruction gives up a cycle.
fn wait_before(instructions: &mut [Instruction], index: usize, line: LineId) -> Instruction {
    let time = instructions[index - 1].end();
    let next = &mut instructions[index];
    if next.time == time && next.duration > 1 {
        next.time += 1;
        next.duration -= 1;
    }
    let duration = (next.time - time) as i32;
    Instruction { time, duration, stall: 0, code: CodeIndex(line), category: Category::IMMED }
}
