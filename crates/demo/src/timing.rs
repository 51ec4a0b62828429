//! A timing model of one CU: its waves walk the kernel's instructions, one issue slot at a time.

use crate::program::{Op, Program};
use crate::units::{ISSUE_CYCLES, Pipe, WaitCounter, memory_latency};

/// Workgroups that the traced CU runs.
const WORKGROUPS: u32 = 8;
/// Workgroups whose LDS fits in the CU at once. Each has one wave on every SIMD.
const RESIDENT: usize = 2;
const SIMDS: usize = 4;
/// `K / TILE_K` in the kernel.
const TRIPS: u32 = 16;

const LAUNCH_CYCLES: u64 = 400;
const FIRST_FETCH_CYCLES: u64 = 160;
const BRANCH_BUBBLE: u64 = 16;
const BARRIER_RELEASE: u64 = 12;
const MATRIX_CYCLES: u64 = 32;
const SCALAR_LATENCY: u64 = 280;
const LDS_LATENCY: u64 = 52;
/// A wave's 1,024 bytes pass the LDS port at 128 a cycle. A load passes the vector cache at 64.
const LDS_CYCLES: u64 = 8;
const LOAD_CYCLES: u64 = 16;
const STORE_CYCLES: u64 = 8;

/// What the hardware would report of a wave.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Start,
    /// It is ready, but its pipe is not.
    Stall,
    Issue(Op),
    /// It reached the loop's branch for the last time.
    LeaveLoop,
    /// A wait, a barrier or an `s_nop` is over.
    Resume,
    End,
}

/// An event of the wave in that slot.
#[derive(Debug, Clone, Copy)]
pub struct TimedEvent {
    pub time: u64,
    pub simd: u8,
    pub slot: u8,
    pub event: Event,
}

/// Runs the kernel, and returns all that happened in order of time.
pub fn simulate(program: &Program) -> Vec<TimedEvent> {
    let mut pipes = Pipes::new();
    let mut workgroups: Vec<_> =
        (0..RESIDENT as u64).map(|slot| Workgroup::at(slot * LAUNCH_CYCLES)).collect();
    let mut to_launch = WORKGROUPS - RESIDENT as u32;
    let mut log = Vec::new();
    let mut now = 0;
    while !workgroups.iter().all(Workgroup::has_ended) {
        // The hardware serves the oldest wave first.
        let mut slots: Vec<usize> = (0..RESIDENT).collect();
        slots.sort_by_key(|&slot| workgroups[slot].launched);
        for slot in slots {
            let workgroup = &mut workgroups[slot];
            // The SIMDs take turns at being first for the shared pipes.
            for simd in (0..SIMDS).map(|turn| (turn + (now / ISSUE_CYCLES) as usize) % SIMDS) {
                if let Some(event) = workgroup.waves[simd].advance(now, program, &mut pipes, simd) {
                    log.push(TimedEvent { time: now, simd: simd as u8, slot: slot as u8, event });
                }
            }
            workgroup.release_barrier(now);
            if workgroup.has_ended() && to_launch > 0 {
                to_launch -= 1;
                *workgroup = Workgroup::at(now + LAUNCH_CYCLES);
            }
        }
        now += ISSUE_CYCLES;
    }
    log
}

struct Pipes {
    vector: [Pipe; SIMDS],
    matrix: [Pipe; SIMDS],
    lds: Pipe,
    vector_memory: Pipe,
}

impl Pipes {
    fn new() -> Self {
        Self {
            vector: [const { Pipe::with_queue(0) }; SIMDS],
            matrix: [const { Pipe::with_queue(0) }; SIMDS],
            lds: Pipe::with_queue(96),
            vector_memory: Pipe::with_queue(256),
        }
    }
}

struct Workgroup {
    launched: u64,
    waves: [Wave; SIMDS],
}

impl Workgroup {
    fn at(launched: u64) -> Self {
        let wave = |simd: usize| Wave { ready_at: launched + ISSUE_CYCLES * simd as u64, ..Wave::default() };
        Self { launched, waves: std::array::from_fn(wave) }
    }

    fn has_ended(&self) -> bool {
        self.waves.iter().all(|wave| wave.state == State::Ended)
    }

    fn release_barrier(&mut self, now: u64) {
        if self.waves.iter().all(|wave| wave.state == State::AtBarrier) {
            for wave in &mut self.waves {
                wave.state = State::Released;
                wave.ready_at = now + BARRIER_RELEASE;
            }
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Launching,
    Running,
    Stalled,
    AtBarrier,
    Released,
    Ending,
    Ended,
}

#[derive(Debug, Default)]
struct Wave {
    state: State,
    next: usize,
    trips: u32,
    ready_at: u64,
    vmcnt: WaitCounter,
    lgkmcnt: WaitCounter,
}

impl Wave {
    fn advance(&mut self, now: u64, program: &Program, pipes: &mut Pipes, simd: usize) -> Option<Event> {
        if now < self.ready_at {
            return None;
        }
        let (state, event) = match self.state {
            State::AtBarrier | State::Ended => return None,
            State::Launching => {
                self.ready_at = now + FIRST_FETCH_CYCLES;
                (State::Running, Event::Start)
            }
            State::Released => (State::Running, Event::Resume),
            State::Ending => (State::Ended, Event::End),
            State::Running | State::Stalled => self.execute(program.ops[self.next], now, pipes, simd)?,
        };
        self.state = state;
        Some(event)
    }

    /// Tries the next instruction. `None` means that there is nothing new to report.
    fn execute(&mut self, op: Op, now: u64, pipes: &mut Pipes, simd: usize) -> Option<(State, Event)> {
        let outcome = match op {
            _ if self.must_wait(op, now) => return None,
            Op::Wait { .. } | Op::Nop { .. } => (State::Running, Event::Resume),
            Op::End => (State::Ending, Event::Issue(op)),
            Op::Barrier => (State::AtBarrier, Event::Issue(op)),
            Op::LoopBranch { header } if self.trips + 1 < TRIPS => {
                self.trips += 1;
                (self.next, self.ready_at) = (header, now + ISSUE_CYCLES + BRANCH_BUBBLE);
                return Some((State::Running, Event::Issue(op)));
            }
            Op::LoopBranch { .. } => (State::Running, Event::LeaveLoop),
            _ if self.issue(op, now, pipes, simd).is_some() => (State::Running, Event::Issue(op)),
            // The hardware reports only the start of a stall.
            _ if self.state == State::Stalled => return None,
            _ => return Some((State::Stalled, Event::Stall)),
        };
        self.next += 1;
        self.ready_at = now + ISSUE_CYCLES;
        Some(outcome)
    }

    fn must_wait(&self, op: Op, now: u64) -> bool {
        match op {
            Op::Wait { vmcnt, lgkmcnt } => {
                self.vmcnt.exceeds(vmcnt, now) || self.lgkmcnt.exceeds(lgkmcnt, now)
            }
            Op::Nop { extra_slots } => now < self.ready_at + ISSUE_CYCLES * extra_slots,
            Op::End => self.vmcnt.exceeds(0, now),
            _ => false,
        }
    }

    /// Hands an instruction to its pipe, if that can take it.
    fn issue(&mut self, op: Op, now: u64, pipes: &mut Pipes, simd: usize) -> Option<()> {
        match op {
            Op::Vector | Op::Accumulator => _ = pipes.vector[simd].accept(now, ISSUE_CYCLES)?,
            Op::Matrix => _ = pipes.matrix[simd].accept(now, MATRIX_CYCLES)?,
            Op::ScalarLoad => self.lgkmcnt.add(now + SCALAR_LATENCY),
            Op::Lds => self.lgkmcnt.add(pipes.lds.accept(now, LDS_CYCLES)? + LDS_LATENCY),
            Op::Load => self.vmcnt.add(pipes.vector_memory.accept(now, LOAD_CYCLES)? + memory_latency(now)),
            Op::Store => self.vmcnt.add(pipes.vector_memory.accept(now, STORE_CYCLES)? + memory_latency(now)),
            _ => {}
        }
        Some(())
    }
}
