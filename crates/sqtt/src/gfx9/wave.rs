//! One gfx9 wave. ISSUE tokens say when it issued, and INST tokens say later what that was.

use att_model::{Category, CodeIndex, Instruction, Pc, StateSpan, WaveState};

use super::fifo::Fifo;
use crate::delivery::UnstitchedWave;
use crate::timeline::{OpenState, stall};

const NONE: usize = usize::MAX;
const OP_SET_PC: u8 = 7;
const OP_TRAP: u8 = 29;
const FIRST_REPLAY: u8 = 19;
/// The operations that those from [`FIRST_REPLAY`] on repeat after a page fault.
const REPLAYED: [u8; 6] = [0, 16, 2, 3, 4, 14];
/// Real waves have two instructions in flight; the bound keeps a crafted trace from taking quadratic time.
const DEEPEST_REMOVAL: usize = 1024;

/// For each operation, its category, and the quarter-phases by which its token trails the issue.
/// The rest (exports, replays) are no instructions.
const OPS: [(Category, u8); 32] = {
    let mut ops = [(Category::NONE, 0); 32];
    (ops[0], ops[16]) = ((Category::SMEM, 5), (Category::SMEM, 5));
    (ops[1], ops[17]) = ((Category::SALU, 5), (Category::SALU, 5));
    (ops[2], ops[3]) = ((Category::VMEM, 0), (Category::VMEM, 0));
    (ops[4], ops[14]) = ((Category::FLAT, 0), (Category::FLAT, 0));
    (ops[5], ops[18], ops[28]) = ((Category::VALU, 2), (Category::VALU, 2), (Category::VALU, 2));
    ops[6] = (Category::LDS, 1);
    ops[OP_SET_PC as usize] = (Category::SALU, 0);
    ops[12] = (Category::JUMP, 1);
    ops[13] = (Category::NEXT, 1);
    ops[15] = (Category::MESSAGE, 1);
    ops[OP_TRAP as usize] = (Category::CONTEXT, 0);
    ops
};

/// The tokens contradict each other.
pub(super) struct Damaged;

/// In every stage but the first, the wave's tokens are the trap handler's, and are hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Active,
    SaveRequested,
    Saved,
    Returning,
}

#[derive(Debug)]
pub(super) struct OpenWave {
    pub unstitched: UnstitchedWave,
    pub stage: Stage,
    open: OpenState,
    /// The instructions that wait for their INST token.
    pending: Fifo<usize>,
    /// When stalls began that no instruction has been charged with.
    stalls: Fifo<i64>,
    /// The newest instruction of each operation, for replays; [`NONE`] if there is none.
    newest: [usize; 32],
}

impl OpenWave {
    pub fn new(unstitched: UnstitchedWave) -> Self {
        let open = OpenState::new(WaveState::IDLE, unstitched.wave.begin);
        let (pending, stalls) = Default::default();
        Self { unstitched, stage: Stage::Active, open, pending, stalls, newest: [NONE; 32] }
    }

    #[inline(always)]
    fn push(&mut self, time: i64, duration: i32, stall: u32, category: Category) {
        self.unstitched.push(Instruction { time, duration, stall, code: CodeIndex::NONE, category });
    }

    #[inline(always)]
    pub fn stall(&mut self, time: i64) {
        self.stalls.push(time);
        self.open.enter(&mut self.unstitched.wave.timeline, WaveState::STALL, time);
    }

    #[inline(always)]
    pub fn issue(&mut self, time: i64) {
        self.pending.push(self.unstitched.wave.instructions.len());
        self.push(time, 0, 0, Category::PENDING);
        self.open.enter(&mut self.unstitched.wave.timeline, WaveState::EXEC, time);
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
        let cycles = time + 4 - start;
        self.push(start, cycles as i32, stall(cycles), Category::IMMED);
        let timeline = &mut self.unstitched.wave.timeline;
        self.open.known_until = self.open.known_until.max(start);
        self.open.settle(timeline);
        timeline.push(StateSpan { state: WaveState::WAIT, duration: cycles as i32 });
        self.open = OpenState::new(WaveState::EXEC, time + 4);
    }

    /// Takes an INST token. `phase` is shared by all waves, and tells when such tokens are due.
    #[inline(always)]
    pub fn complete(&mut self, time: i64, op: u8, phase: &mut u8) -> Result<(), Damaged> {
        if self.stage != Stage::Active {
            if self.stage == Stage::Returning && op == OP_SET_PC {
                self.resume(time);
            }
            return Ok(());
        }
        let Some(index) = self.pending.pop_if(|_| true) else { return Ok(()) };
        let instructions = &mut self.unstitched.wave.instructions[..];
        let issued = instructions.get(index).ok_or(Damaged)?.time;
        if let [.., second_last, _] = instructions {
            *phase = phase.wrapping_add(u8::from(issued < second_last.end()));
        }
        let free_from = instructions[..index].last_mut().map_or(0, |previous| {
            trim(previous, issued);
            previous.end()
        });
        let (category, bias) = OPS[usize::from(op)];
        if category == Category::NONE {
            return self.withdraw(time, op, index);
        }
        self.newest[usize::from(op)] = index;

        let lag = (phase.wrapping_add(self.unstitched.wave.key.simd) % 4 + bias) / 4 * 4;
        let instruction = &mut instructions[index];
        instruction.category = category;
        instruction.duration = (4 + (time - issued - i64::from(lag)).max(0)) as i32;
        let mut stalled = None;
        while let Some(since) = self.stalls.pop_if(|since| since < issued) {
            stalled = Some(since);
        }
        if let Some(since) = stalled {
            let start = since.max(free_from);
            instruction.stall = stall((issued - start).max(0));
            instruction.duration = (instruction.end() - start).max(4) as i32;
            instruction.time = start;
        }
        match op {
            OP_SET_PC => self.unstitched.anchors.expect(index + 1),
            OP_TRAP => self.enter_trap(),
            _ => {}
        }
        Ok(())
    }

    /// Removes an issue that was no instruction. A replay's time goes to the instruction it repeats.
    #[cold]
    fn withdraw(&mut self, time: i64, op: u8, index: usize) -> Result<(), Damaged> {
        let instructions = &mut self.unstitched.wave.instructions;
        let replayed = REPLAYED.get(usize::from(op.wrapping_sub(FIRST_REPLAY)));
        let original = replayed.map(|&op| std::mem::replace(&mut self.newest[usize::from(op)], NONE));
        if let Some(original) = original.filter(|&original| original < index.saturating_sub(1)) {
            let original = &mut instructions[original];
            let longer = (time + 4 - original.end()).max(0);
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
        self.stage = Stage::Returning;
        self.unstitched.trapped = true;
        self.unstitched.anchors.postpone(self.unstitched.wave.instructions.len() - 1);
    }

    /// The trap handler jumps back.
    #[cold]
    fn resume(&mut self, time: i64) {
        self.stage = Stage::Active;
        let instructions = &mut self.unstitched.wave.instructions;
        self.unstitched.anchors.expect(instructions.len());
        if let Some(last) = instructions.last_mut().filter(|last| last.category == Category::CONTEXT) {
            last.duration = (time + 4 - last.time) as i32;
        }
    }

    /// The hardware launches the code that saves or restores this wave.
    pub fn switch_context(&mut self, time: i64) {
        match self.stage {
            Stage::SaveRequested => {
                self.stage = Stage::Saved;
                self.unstitched.trapped = true;
                self.unstitched.wave.contexts = self.unstitched.wave.contexts.saturating_add(1);
                self.push(time, 4, 0, Category::CONTEXT);
            }
            Stage::Saved => self.stage = Stage::Returning,
            Stage::Active | Stage::Returning => {}
        }
    }

    pub fn jump_to(&mut self, pc: Pc) {
        if self.stage == Stage::Active {
            self.unstitched.anchors.supply(self.unstitched.wave.instructions.len(), pc);
        }
    }

    /// Finishes the wave, at the time of its end token if that came.
    pub fn into_unstitched(mut self, end: Option<i64>) -> UnstitchedWave {
        let wave = &mut self.unstitched.wave;
        self.open.settle(&mut wave.timeline);
        if let Some(time) = end {
            (wave.end, wave.truncated) = (time + 4, false);
            let rest = wave.end - self.open.known_until;
            if rest > 0 && !wave.instructions.is_empty() && !wave.timeline.is_empty() {
                wave.timeline.push(StateSpan { state: self.open.state, duration: rest as i32 });
            }
        }
        self.unstitched
    }
}

/// Makes an instruction end by `time`, but leaves it four cycles.
#[inline(always)]
fn trim(instruction: &mut Instruction, time: i64) {
    if instruction.end() > time {
        instruction.duration = (time - instruction.time).max(4) as i32;
        instruction.stall = instruction.stall.min(instruction.duration as u32);
    }
}
