//! One RDNA wave: its instructions and states, from the tokens that name its slot.

use std::hint::select_unpredictable;
use std::sync::Arc;

use att_model::{BlockStore, Category, CodeIndex, Instruction, Pc, WaveState};

use super::ops::{Action, Op};
use crate::timeline::{OpenState, stall};
use crate::unstitched::{Open, UnstitchedWave};

#[derive(Debug)]
pub(super) struct OpenWave {
    pub unstitched: UnstitchedWave,
    /// Its tokens are the trap handler's, and are hidden.
    pub suspended: bool,
    /// gfx10 and gfx11 mark the arrival at a barrier, but only the wave's next token shows the release.
    in_barrier: bool,
    state: OpenState,
}

impl OpenWave {
    pub fn new(unstitched: UnstitchedWave) -> Self {
        Self {
            state: OpenState::new(unstitched.wave.begin, unstitched.with_states),
            unstitched,
            suspended: false,
            in_barrier: false,
        }
    }

    pub fn into_unstitched(mut self) -> UnstitchedWave {
        self.state.flush(&mut self.unstitched.wave.timeline);
        self.unstitched
    }

    pub fn has_ended(&self) -> bool {
        !self.unstitched.wave.truncated
    }

    #[inline(always)]
    fn enter(&mut self, state: WaveState, time: i64) {
        self.state.enter(&mut self.unstitched.wave.timeline, state, time);
    }

    #[inline]
    fn push(&mut self, time: i64, stalled: i64, cycles: i64, category: Category) {
        let (duration, stall) = ((stalled + cycles) as i32, stall(stalled));
        self.unstitched.push(Instruction { time, duration, stall, code: CodeIndex::NONE, category });
    }

    /// Called first for each token of the wave. Returns whether the token is the kernel's own.
    #[inline]
    fn see_token(&mut self, time: i64) -> bool {
        if self.in_barrier {
            self.leave_barrier(time);
        }
        !self.suspended
    }

    #[cold]
    fn leave_barrier(&mut self, time: i64) {
        self.in_barrier = false;
        let last = self.unstitched.wave.instructions.last_mut();
        let Some(barrier) = last.filter(|last| last.category == Category::IMMED) else { return };
        let arrival = barrier.end();
        barrier.category = Category::MESSAGE;
        barrier.duration = (time - barrier.time).max(0) as i32;
        self.enter(WaveState::WAIT, arrival);
        self.enter(WaveState::EXEC, time + 1);
    }

    #[inline(always)]
    fn issue(&mut self, time: i64, category: Category, cycles: u16) {
        // The usual case is apart, as most of the work then folds away.
        if self.state.current == WaveState::EXEC {
            self.enter(WaveState::EXEC, time);
            return self.push(time, 0, cycles.into(), category);
        }
        let stalled =
            if self.state.current == WaveState::STALL { (time - self.state.known_until).max(0) } else { 0 };
        self.enter(WaveState::EXEC, time);
        self.push(time - stalled, stalled, cycles.into(), category);
    }

    /// The token marks the end of a wait, which began when the instruction before it ended.
    #[inline]
    fn finish_wait(&mut self, time: i64) {
        let start = self.unstitched.wave.instructions.last().map_or(time, |last| last.end().min(time));
        self.push(start, time - start, 1, Category::IMMED);
        self.enter(WaveState::WAIT, start);
        self.enter(WaveState::EXEC, time + 1);
    }

    #[inline]
    pub fn immediate(&mut self, time: i64) {
        if self.see_token(time) {
            self.finish_wait(time);
        }
    }

    /// The wave could issue, but is not chosen.
    #[inline(always)]
    pub fn ready(&mut self, time: i64) {
        self.see_token(time - 1);
        self.enter(WaveState::STALL, time);
    }

    /// Whether a token needs no more than [`Self::instruction`].
    #[inline(always)]
    pub fn is_running(&self) -> bool {
        !(self.suspended | self.in_barrier)
    }

    /// Takes an instruction whose action is [`Action::Issue`].
    #[inline(always)]
    pub fn instruction(&mut self, time: i64, op: &Op, is_inst: bool) {
        // Until the wave ends, AMD's decoder dates its end by INST tokens alone.
        self.unstitched.wave.end = select_unpredictable(is_inst, time, self.unstitched.wave.end);
        self.issue(time, op.category, op.cycles);
    }

    pub fn any_instruction(&mut self, time: i64, op: Op, is_inst: bool, gfxip: u8) {
        self.see_token(time);
        match op.action {
            Action::EnterTrap => return self.suspend(time),
            Action::LeaveTrap => {
                self.suspended = false;
                self.expect_pc();
                return self.extend_context_switch(time);
            }
            _ if self.suspended => return,
            Action::Issue => return self.instruction(time, &op, is_inst),
            Action::SetPc => {
                self.issue(time, op.category, op.cycles);
                self.expect_pc();
            }
            Action::Barrier => {
                self.finish_wait(time);
                self.in_barrier = gfxip < 12;
            }
            Action::OtherSimd | Action::Unlisted => {}
        }
        self.unstitched.wave.end = time;
    }

    fn expect_pc(&mut self) {
        self.unstitched.anchors.expect(self.unstitched.len());
    }

    pub fn jump_to(&mut self, time: i64, pc: Pc) {
        if self.see_token(time) {
            self.unstitched.anchors.supply(self.unstitched.len(), pc);
        }
    }

    fn suspend(&mut self, time: i64) {
        self.suspended = true;
        self.push(time, 0, 1, Category::CONTEXT);
    }

    /// The time in the trap handler, or switched out, is one instruction.
    fn extend_context_switch(&mut self, time: i64) {
        let last = self.unstitched.wave.instructions.last_mut();
        if let Some(context) = last.filter(|last| last.category == Category::CONTEXT) {
            context.duration = (time + 1 - context.time).max(context.duration.into()) as i32;
        }
    }

    pub fn save(&mut self, time: i64) {
        self.unstitched.wave.contexts = self.unstitched.wave.contexts.wrapping_add(1);
        self.suspend(time);
    }

    pub fn restore(&mut self, time: i64) {
        self.unstitched.wave.contexts = self.unstitched.wave.contexts.wrapping_add(1);
        self.suspended = true;
        self.extend_context_switch(time);
    }

    pub fn end(&mut self, time: i64) {
        self.enter(WaveState::EMPTY, time);
        self.unstitched.wave.end = time;
        self.unstitched.wave.truncated = false;
        // `s_endpgm` has no token.
        if let Some(start) = self.unstitched.wave.instructions.last().map(Instruction::end)
            && start < time
            && !self.suspended
        {
            self.push(start, 0, time - start, Category::MESSAGE);
        }
    }
}

impl Open for OpenWave {
    fn len(&self) -> usize {
        self.unstitched.len()
    }

    fn pack(&mut self, store: &Arc<BlockStore>) {
        self.unstitched.pack(usize::MAX, store);
    }
}
