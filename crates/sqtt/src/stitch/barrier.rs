//! gfx12 gives no token for some `s_barrier_wait`s. This finds them, and puts them back.

use std::mem::swap;

use att_model::{Category, CodeIndex, Instruction, StateSpan, Wave, WaveState};

use super::class::Class;
use super::lines::{LineId, Lines};

/// Real code decides within a few lines; the bound keeps crafted code from taking quadratic time.
const LONGEST_LOOK_AHEAD: usize = 4096;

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
pub(super) struct OmittedWaits {
    /// The instruction that each wait precedes, ascending, and the wait's line.
    noted: Vec<(usize, LineId)>,
    waits: Vec<Instruction>,
    spare_timeline: Vec<StateSpan>,
}

impl OmittedWaits {
    pub fn note(&mut self, index: usize, line: LineId) {
        // A wait fills the time between two instructions, so there is room for one, and none before the first.
        if index > self.noted.last().map_or(0, |&(last, _)| last) {
            self.noted.push((index, line));
        }
    }

    /// Adds an instruction and a waiting state for each wait.
    pub fn insert_into(&mut self, wave: &mut Wave) {
        if self.noted.is_empty() {
            return;
        }
        self.waits.clear();
        for &(index, line) in &self.noted {
            self.waits.push(wait_before(&mut wave.instructions, index, line));
        }
        self.split_timeline(wave);

        // From the back, so that each instruction moves only once.
        let instructions = &mut wave.instructions;
        let mut unmoved = instructions.len();
        instructions.extend_from_slice(&self.waits);
        for (earlier, (&(index, _), &wait)) in self.noted.iter().zip(&self.waits).enumerate().rev() {
            instructions.copy_within(index..unmoved, index + earlier + 1);
            instructions[index + earlier] = wait;
            unmoved = index;
        }
        self.noted.clear();
    }

    /// Cuts each wait out of the state that holds it. One that spans two states leaves them as they are.
    fn split_timeline(&mut self, wave: &mut Wave) {
        let mut rest = wave.timeline.iter();
        let Some(mut span) = rest.next().copied() else { return };
        let mut end = wave.begin + i64::from(span.duration);
        let split = &mut self.spare_timeline;
        split.clear();
        for wait in &self.waits {
            while end <= wait.time
                && let Some(&next) = rest.next()
            {
                split.push(span);
                span = next;
                end += i64::from(span.duration);
            }
            let before = i64::from(span.duration) - (end - wait.time);
            if before >= 0 && end >= wait.end() {
                split.push(StateSpan { duration: before as i32, ..span });
                split.push(StateSpan { state: WaveState::WAIT, duration: wait.duration });
                span.duration = (end - wait.end()) as i32;
            }
        }
        split.push(span);
        split.extend(rest);
        swap(&mut wave.timeline, split);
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
