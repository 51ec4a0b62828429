//! A timing model of one CU: its waves walk the kernel's instructions, one issue slot at a time.

use std::collections::BTreeMap;

use crate::program::{Op, Program};
use crate::units::{ISSUE_CYCLES, Pipe, WaitCounter, memory_latency};

/// A workgroup has one wave on each.
const SIMDS: usize = 4;

const LAUNCH_CYCLES: u64 = 400;
const FIRST_FETCH_CYCLES: u64 = 160;
const BRANCH_BUBBLE: u64 = 16;
const BARRIER_RELEASE: u64 = 12;
pub const MATRIX_CYCLES: u64 = 32;
const SCALAR_LATENCY: u64 = 280;
const LDS_LATENCY: u64 = 52;
/// A wave's 1,024 bytes pass the LDS port at 128 a cycle.
pub const LDS_CYCLES: u64 = 8;

/// What one launch gives the CU to do.
#[derive(Debug, Clone, Copy)]
pub struct Workload {
    pub workgroups: u32,
    /// Those that fit in the CU at once.
    pub resident: u32,
    /// Of the kernel's loop.
    pub trips: u32,
    /// For how long one wave's load or store holds the way to memory.
    pub load_cycles: u64,
    pub store_cycles: u64,
}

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

/// What the CU did in a whole launch.
#[derive(Debug)]
pub struct Totals {
    pub cycles: u64,
    pub waves: u64,
    /// The lifetimes of all waves, and the part of them in waits and barriers.
    pub wave_cycles: u64,
    pub waiting_cycles: u64,
    /// Instructions.
    pub vector: u64,
    pub matrix: u64,
    pub lds: u64,
}

impl Totals {
    pub fn of(events: &[TimedEvent]) -> Self {
        let count = |event| events.iter().filter(|timed| timed.event == event).count() as u64;
        let (mut wave_cycles, mut waiting_cycles, mut latest) = (0, 0, BTreeMap::new());
        for timed in events {
            let earlier =
                latest.insert((timed.simd, timed.slot), timed.time).filter(|_| timed.event != Event::Start);
            let elapsed = earlier.map_or(0, |earlier| timed.time - earlier);
            wave_cycles += elapsed;
            waiting_cycles += if timed.event == Event::Resume { elapsed } else { 0 };
        }
        Self {
            wave_cycles,
            waiting_cycles,
            vector: count(Event::Issue(Op::Vector)) + count(Event::Issue(Op::Accumulator)),
            cycles: events.last().map_or(0, |last| last.time),
            waves: count(Event::Start),
            matrix: count(Event::Issue(Op::Matrix)),
            lds: count(Event::Issue(Op::Lds)),
        }
    }
}

/// Runs the kernel, and returns all that happened in order of time.
pub fn simulate(program: &Program, workload: Workload) -> Vec<TimedEvent> {
    let mut pipes = Pipes::new(workload);
    let mut workgroups: Vec<_> =
        (0..u64::from(workload.resident)).map(|slot| Workgroup::at(slot * LAUNCH_CYCLES)).collect();
    let mut to_launch = workload.workgroups - workload.resident;
    let mut log = Vec::new();
    let mut now = 0;
    while !workgroups.iter().all(Workgroup::has_ended) {
        // The hardware serves the oldest wave first.
        let mut slots: Vec<usize> = (0..workgroups.len()).collect();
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
    workload: Workload,
}

impl Pipes {
    fn new(workload: Workload) -> Self {
        Self {
            vector: [const { Pipe::with_queue(0) }; SIMDS],
            matrix: [const { Pipe::with_queue(0) }; SIMDS],
            lds: Pipe::with_queue(96),
            vector_memory: Pipe::with_queue(256),
            workload,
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
            Op::LoopBranch { header } if self.trips + 1 < pipes.workload.trips => {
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
        let Workload { load_cycles, store_cycles, .. } = pipes.workload;
        match op {
            Op::Vector | Op::Accumulator => _ = pipes.vector[simd].accept(now, ISSUE_CYCLES)?,
            Op::Matrix => _ = pipes.matrix[simd].accept(now, MATRIX_CYCLES)?,
            Op::ScalarLoad => self.lgkmcnt.add(now + SCALAR_LATENCY),
            Op::Lds => self.lgkmcnt.add(pipes.lds.accept(now, LDS_CYCLES)? + LDS_LATENCY),
            Op::Load => self.vmcnt.add(pipes.vector_memory.accept(now, load_cycles)? + memory_latency(now)),
            Op::Store => self.vmcnt.add(pipes.vector_memory.accept(now, store_cycles)? + memory_latency(now)),
            _ => {}
        }
        Some(())
    }
}
