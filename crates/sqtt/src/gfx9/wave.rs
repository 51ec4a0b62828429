//! One gfx9 wave. ISSUE tokens say when it issued, and INST tokens say later what that was.

use std::collections::VecDeque;
use std::sync::Arc;

use att_model::{BlockStore, Category, CodeIndex, Instruction, Pc, StateSpan, WaveState};

use super::op::Gfx9Op;
use super::step::{Step, Times, code};
use super::token::ISSUE_CYCLES;
use crate::timeline::{OpenState, stall};
use crate::unstitched::{KEPT, Open, UnstitchedWave};

const NONE: usize = usize::MAX;
/// Real waves have two instructions in flight; the bound keeps a crafted trace from taking quadratic time.
const DEEPEST_REMOVAL: usize = 1024;

/// The tokens contradict each other.
pub(super) struct Damaged;

/// In every state but the first, the wave's tokens are the trap handler's, and are hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TrapState {
    Active,
    SaveRequested,
    Saved,
    Returning,
}

#[derive(Debug)]
pub(super) struct OpenWave {
    pub unstitched: UnstitchedWave,
    pub trap_state: TrapState,
    state: OpenState,
    /// The instructions that wait for their INST token.
    pending: VecDeque<usize>,
    /// When stalls began that no instruction has been charged with.
    stalls: VecDeque<i64>,
    /// The newest instruction of each operation, for replays; [`NONE`] if there is none.
    newest: [usize; 32],
}

impl OpenWave {
    pub fn new(unstitched: UnstitchedWave) -> Self {
        let state = OpenState::new(unstitched.wave.begin, unstitched.with_states);
        let (pending, stalls) = Default::default();
        Self { unstitched, trap_state: TrapState::Active, state, pending, stalls, newest: [NONE; 32] }
    }

    #[inline(always)]
    fn push(&mut self, time: i64, duration: i32, stall: u32, category: Category) {
        self.unstitched.push(Instruction { time, duration, stall, code: CodeIndex::NONE, category });
    }

    #[inline(always)]
    fn enter(&mut self, state: WaveState, time: i64) {
        self.state.enter(&mut self.unstitched.wave.timeline, state, time);
    }

    /// Takes what an ISSUE token says.
    #[inline(always)]
    pub fn take_issue(&mut self, time: i64, code: u16) {
        match code {
            _ if self.trap_state != TrapState::Active => {}
            code::STALLED => {
                self.stalls.push_back(time);
                self.enter(WaveState::STALL, time);
            }
            code::ISSUED => {
                self.pending.push_back(self.unstitched.wave.instructions.len());
                self.push(time, 0, 0, Category::PENDING);
                self.enter(WaveState::EXEC, time);
            }
            _ => self.immediate(time),
        }
    }

    /// An instruction that has no INST token, such as a wait, has finished.
    #[inline(always)]
    fn immediate(&mut self, time: i64) {
        let start = match self.unstitched.wave.instructions.last_mut() {
            Some(last) if last.category != Category::PENDING => {
                trim(last, time);
                last.end().min(time)
            }
            _ => time,
        };
        let cycles = time + ISSUE_CYCLES - start;
        self.push(start, cycles as i32, stall(cycles), Category::IMMED);
        self.state.wait(&mut self.unstitched.wave.timeline, start, time + ISSUE_CYCLES);
    }

    /// Takes an INST token together with its issue, which is first among `issues`, and so spares the instruction
    /// its time as a pending one. The result is that of [`Self::take_issue`] and [`Self::complete`].
    /// Returns `false`, and leaves the token and the rest of `issues` to those, in all but the usual cases.
    #[inline(always)]
    pub fn complete_at_once(
        &mut self,
        issues: &mut &[Step],
        inst: Step,
        times: &Times,
        phase: &mut u8,
    ) -> bool {
        if !(self.pending.is_empty() && self.stalls.is_empty() && self.trap_state == TrapState::Active) {
            return false;
        }
        while let [first, later @ ..] = *issues
            && first.code() == code::IMMEDIATE
            && *first < inst
        {
            self.immediate(times.of(*first));
            *issues = later;
        }
        let (stalled, rest) = match *issues {
            [stall, rest @ ..] if stall.code() == code::STALLED => (Some(times.of(*stall)), rest),
            all => (None, all),
        };
        let [issue, next, after_next, ..] = *rest else { return false };
        let (op, issued, is_newest) = (inst.op(), times.of(issue), inst < next);
        let is_usual = issue.code() == code::ISSUED
            && issue < inst
            && (is_newest | (next.code() == code::ISSUED))
            && inst < after_next
            && stalled.is_none_or(|since| since < issued)
            && op.is_plain();
        let instructions = &mut self.unstitched.wave.instructions;
        let Some(previous) = instructions.last_mut().filter(|_| is_usual) else { return false };
        *issues = &rest[1..];
        if previous.end() > issued {
            *phase = phase.wrapping_add(is_newest.into());
            trim(previous, issued);
        }
        let free_from = previous.end();
        self.newest[usize::from(op.0)] = instructions.len();
        let mut instruction = self.completed(issued, times.of(inst), op, *phase);
        if let Some(since) = stalled {
            add_stall(&mut instruction, since.max(free_from));
            self.enter(WaveState::STALL, since);
        }
        self.unstitched.push(instruction);
        self.enter(WaveState::EXEC, issued);
        true
    }

    /// The instruction that an INST token tells of, as if it had not stalled.
    #[inline(always)]
    fn completed(&self, issued: i64, time: i64, op: Gfx9Op, phase: u8) -> Instruction {
        let (category, bias) = op.category_and_lag();
        // The token trails the issue by whole turns, which depend on the SIMD's place in the rotation.
        let lag = (phase.wrapping_add(self.unstitched.wave.key.simd) % 4 + bias) / 4 * 4;
        let duration = (ISSUE_CYCLES + (time - issued - i64::from(lag)).max(0)) as i32;
        Instruction { time: issued, duration, stall: 0, code: CodeIndex::NONE, category }
    }

    /// Takes an INST token. `phase` is shared by all waves, and tells when such tokens are due.
    #[inline(always)]
    pub fn complete(&mut self, time: i64, op: Gfx9Op, phase: &mut u8) -> Result<(), Damaged> {
        if self.trap_state != TrapState::Active {
            if self.trap_state == TrapState::Returning && op == Gfx9Op::SET_PC {
                self.resume(time);
            }
            return Ok(());
        }
        let Some(index) = self.pending.pop_front() else { return Ok(()) };
        let instructions = &mut self.unstitched.wave.instructions[..];
        let issued = instructions.get(index).ok_or(Damaged)?.time;
        if let [.., second_last, _] = instructions {
            *phase = phase.wrapping_add(u8::from(issued < second_last.end()));
        }
        let free_from = instructions[..index].last_mut().map_or(0, |previous| {
            trim(previous, issued);
            previous.end()
        });
        // After a removal, `index` may be that of an instruction which has a stall already.
        let mut instruction =
            Instruction { stall: instructions[index].stall, ..self.completed(issued, time, op, *phase) };
        if instruction.category == Category::NONE {
            return self.remove_issue(time, op, index);
        }
        self.newest[usize::from(op.0)] = index;
        // Of the stalls that began before the issue, the latest is this instruction's.
        if let Some(since) = std::iter::from_fn(|| self.stalls.pop_front_if(|since| *since < issued)).last() {
            add_stall(&mut instruction, since.max(free_from));
        }
        self.unstitched.wave.instructions[index] = instruction;
        match op {
            Gfx9Op::SET_PC => {
                self.unstitched.anchors.expect(self.unstitched.packed.instructions.len() + index + 1)
            }
            Gfx9Op::TRAP => self.enter_trap(),
            _ => {}
        }
        Ok(())
    }

    /// Removes an issue that was no instruction. A replay's time goes to the instruction it repeats.
    #[cold]
    fn remove_issue(&mut self, time: i64, op: Gfx9Op, index: usize) -> Result<(), Damaged> {
        let instructions = &mut self.unstitched.wave.instructions;
        let original = op.replayed().map(|op| std::mem::replace(&mut self.newest[usize::from(op.0)], NONE));
        if let Some(original) = original.filter(|&original| original < index.saturating_sub(1)) {
            let original = &mut instructions[original];
            let longer = (time + ISSUE_CYCLES - original.end()).max(0);
            original.duration = original.duration.wrapping_add(longer as i32);
            original.stall = stall(i64::from(original.stall) + longer);
        }
        if instructions.len() - index > DEEPEST_REMOVAL {
            return Err(Damaged);
        }
        instructions.remove(index);
        Ok(())
    }

    #[cold]
    fn enter_trap(&mut self) {
        self.trap_state = TrapState::Returning;
        self.unstitched.trapped = true;
        self.unstitched.anchors.postpone(self.unstitched.len() - 1);
    }

    /// The trap handler jumps back.
    #[cold]
    fn resume(&mut self, time: i64) {
        self.trap_state = TrapState::Active;
        self.unstitched.anchors.expect(self.unstitched.len());
        let instructions = &mut self.unstitched.wave.instructions;
        if let Some(last) = instructions.last_mut().filter(|last| last.category == Category::CONTEXT) {
            last.duration = (time + ISSUE_CYCLES - last.time) as i32;
        }
    }

    /// The hardware launches the code that saves or restores this wave.
    pub fn switch_context(&mut self, time: i64) {
        match self.trap_state {
            TrapState::SaveRequested => {
                self.trap_state = TrapState::Saved;
                self.unstitched.trapped = true;
                self.unstitched.wave.contexts = self.unstitched.wave.contexts.saturating_add(1);
                self.push(time, ISSUE_CYCLES as i32, 0, Category::CONTEXT);
            }
            TrapState::Saved => self.trap_state = TrapState::Returning,
            TrapState::Active | TrapState::Returning => {}
        }
    }

    pub fn jump_to(&mut self, pc: Pc) {
        if self.trap_state == TrapState::Active {
            self.unstitched.anchors.supply(self.unstitched.len(), pc);
        }
    }

    /// Finishes the wave, at the time of its end token if that came.
    pub fn into_unstitched(mut self, end: Option<i64>) -> UnstitchedWave {
        let wave = &mut self.unstitched.wave;
        self.state.flush(&mut wave.timeline);
        if let Some(time) = end {
            (wave.end, wave.truncated) = (time + ISSUE_CYCLES, false);
            let rest = wave.end - self.state.known_until;
            if rest > 0 && !wave.instructions.is_empty() && !wave.timeline.is_empty() {
                wave.timeline.push(StateSpan { state: self.state.current, duration: rest as i32 });
            }
        }
        self.unstitched
    }
}

impl Open for OpenWave {
    fn len(&self) -> usize {
        self.unstitched.len()
    }

    /// The replay of a packed instruction is charged to none.
    fn pack(&mut self, store: &Arc<BlockStore>) {
        let pending = &mut self.pending;
        // Only a crafted trace has so many, and going through them each time would take quadratic time.
        if pending.len() > KEPT {
            return;
        }
        let gone = self.unstitched.pack(pending.iter().copied().min().unwrap_or(NONE), store);
        pending.iter_mut().for_each(|index| *index -= gone);
        for index in self.newest.iter_mut().filter(|index| **index != NONE) {
            *index = index.checked_sub(gone).unwrap_or(NONE);
        }
    }
}

/// Makes an instruction begin at `start`, and stall until its issue.
#[inline(always)]
fn add_stall(instruction: &mut Instruction, start: i64) {
    instruction.stall = stall((instruction.time - start).max(0));
    instruction.duration = (instruction.end() - start).max(ISSUE_CYCLES) as i32;
    instruction.time = start;
}

/// Makes an instruction end by `time`, but leaves it an issue slot.
#[inline(always)]
fn trim(instruction: &mut Instruction, time: i64) {
    if instruction.end() > time {
        instruction.duration = (time - instruction.time).max(ISSUE_CYCLES) as i32;
        instruction.stall = instruction.stall.min(instruction.duration as u32);
    }
}

#[cfg(test)]
mod tests {
    use att_model::Wave;
    use proptest::prelude::*;
    use proptest::test_runner::{RngSeed, TestRunner};

    use super::*;
    use crate::location::Location;

    /// A few tokens as waves give them: S stalled, I issued, M immediate, and a dot for an INST token.
    const PHRASES: [&str; 12] =
        ["I.", "I.", "I.", "SI.", "MI.", "MSI.", "II..", "II.I..", "IM.", "S", "M", "."];

    /// The wave and the phase after some tokens, each with its turns and operation, and how many were taken at once.
    fn built(tokens: &[(char, u32, u8)], with_states: bool, at_once: bool) -> (Wave, u8, usize) {
        let (mut times, mut cycles, mut issues, mut completions) =
            (Times::default(), 0, Vec::new(), Vec::new());
        for (word, &(kind, turns, op)) in tokens.iter().enumerate() {
            cycles += 4 * turns;
            times.cycles[word] = cycles;
            match " SIM".find(kind) {
                Some(code) => issues.push(Step::new(word, code as u16)),
                None => completions.push(Step::new(word, u16::from(op) << 11)),
            }
        }
        let unstitched = UnstitchedWave::new(Location { cu: 0, simd: 1, slot: 0 }, 0, Wave::default());
        let mut wave = OpenWave::new(UnstitchedWave { with_states, ..unstitched });
        let (mut left, mut phase, mut taken) = (&issues[..], 0, 0);
        for inst in completions {
            if at_once && wave.complete_at_once(&mut left, inst, &times, &mut phase) {
                taken += 1;
                continue;
            }
            let earlier = left.split_off(..left.partition_point(|&step| step < inst)).unwrap();
            earlier.iter().for_each(|&step| wave.take_issue(times.of(step), step.code()));
            let _ = wave.complete(times.of(inst), inst.op(), &mut phase);
        }
        left.iter().for_each(|&step| wave.take_issue(times.of(step), step.code()));
        (wave.into_unstitched(Some(cycles.into())).wave, phase, taken)
    }

    #[test]
    fn an_instruction_that_moves_up_after_a_removal_keeps_its_stall() {
        const EXPORT: u8 = 8;
        let tokens = [('I', 1, 0), ('I', 1, 0), ('M', 1, 0), ('.', 1, EXPORT), ('.', 1, Gfx9Op::VALU.0)];
        let last = *built(&tokens, true, true).0.instructions.last().unwrap();
        assert_eq!((last.time, last.category, last.stall), (12, Category::VALU, 4));
    }

    #[test]
    fn taking_an_issue_with_its_completion_changes_nothing() {
        let config = ProptestConfig {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        let op = prop_oneof![30 => 0..7_u8, 1 => 0..32_u8];
        let phrases = prop::collection::vec(prop::sample::select(&PHRASES[..]), 0..60);
        let cases = (phrases, prop::collection::vec((0..4_u32, op), 360), any::<bool>());
        let taken_at_once = std::cell::Cell::new(0);
        let check = |(phrases, details, with_states): (Vec<&str>, Vec<(u32, u8)>, bool)| {
            let tokens = Vec::from_iter(
                phrases.concat().chars().zip(details).map(|(kind, (turns, op))| (kind, turns, op)),
            );
            let (quick, plain) = (built(&tokens, with_states, true), built(&tokens, with_states, false));
            taken_at_once.update(|sum| sum + quick.2);
            prop_assert_eq!((quick.0, quick.1), (plain.0, plain.1));
            Ok(())
        };
        TestRunner::new(config).run(&cases, check).unwrap();
        assert!(taken_at_once.get() > 1000, "{taken_at_once:?}");
    }
}
