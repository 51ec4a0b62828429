//! One gfx9 wave. ISSUE tokens say when it issued, and INST tokens say later what that was.

use std::sync::Arc;

use att_model::{BlockStore, Category, CodeIndex, Instruction, Pc, StateSpan, WaveState};

use super::fifo::Fifo;
use super::op::Gfx9Op;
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
    pending: Fifo<usize>,
    /// When stalls began that no instruction has been charged with.
    stalls: Fifo<i64>,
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
    pub fn stall(&mut self, time: i64) {
        self.stalls.push(time);
        self.state.enter(&mut self.unstitched.wave.timeline, WaveState::STALL, time);
    }

    #[inline(always)]
    pub fn issue(&mut self, time: i64) {
        self.pending.push(self.unstitched.wave.instructions.len());
        self.push(time, 0, 0, Category::PENDING);
        self.state.enter(&mut self.unstitched.wave.timeline, WaveState::EXEC, time);
    }

    /// An instruction that has no INST token, such as a wait, has finished.
    #[inline(always)]
    pub fn immediate(&mut self, time: i64) {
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

    /// Takes an INST token. `phase` is shared by all waves, and tells when such tokens are due.
    #[inline(always)]
    pub fn complete(&mut self, time: i64, op: Gfx9Op, phase: &mut u8) -> Result<(), Damaged> {
        if self.trap_state != TrapState::Active {
            if self.trap_state == TrapState::Returning && op == Gfx9Op::SET_PC {
                self.resume(time);
            }
            return Ok(());
        }
        let Some(index) = self.pending.pop() else { return Ok(()) };
        let instructions = &mut self.unstitched.wave.instructions[..];
        let issued = instructions.get(index).ok_or(Damaged)?.time;
        if let [.., second_last, _] = instructions {
            *phase = phase.wrapping_add(u8::from(issued < second_last.end()));
        }
        let free_from = instructions[..index].last_mut().map_or(0, |previous| {
            trim(previous, issued);
            previous.end()
        });
        let (category, bias) = op.category_and_lag();
        if category == Category::NONE {
            return self.remove_issue(time, op, index);
        }
        self.newest[usize::from(op.0)] = index;

        // The token trails the issue by whole turns, which depend on the SIMD's place in the rotation.
        let lag = (phase.wrapping_add(self.unstitched.wave.key.simd) % 4 + bias) / 4 * 4;
        let instruction = &mut instructions[index];
        instruction.category = category;
        instruction.duration = (ISSUE_CYCLES + (time - issued - i64::from(lag)).max(0)) as i32;
        // Of the stalls that began before the issue, the latest is this instruction's.
        let mut stalled = None;
        while let Some(since) = self.stalls.pop_if(|since| since < issued) {
            stalled = Some(since);
        }
        if let Some(since) = stalled {
            let start = since.max(free_from);
            instruction.stall = stall((issued - start).max(0));
            instruction.duration = (instruction.end() - start).max(ISSUE_CYCLES) as i32;
            instruction.time = start;
        }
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
        let pending = self.pending.waiting();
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

/// Makes an instruction end by `time`, but leaves it an issue slot.
#[inline(always)]
fn trim(instruction: &mut Instruction, time: i64) {
    if instruction.end() > time {
        instruction.duration = (time - instruction.time).max(ISSUE_CYCLES) as i32;
        instruction.stall = instruction.stall.min(instruction.duration as u32);
    }
}
