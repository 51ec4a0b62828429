//! A timing model of one CU: its waves walk the kernel's instructions, one issue slot at a time.

use crate::program::{Program, Step};
use crate::units::{Pipe, SLOT, memory_latency};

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

/// What the hardware would report of a wave.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Start,
    /// It is ready, but its pipe is not.
    Stall,
    Issue(Step),
    /// It reached the loop's branch for the last time.
    LeaveLoop,
    /// A wait, a barrier or an `s_nop` is over.
    Resume,
    End,
}

/// An action of the wave in that slot.
#[derive(Debug, Clone, Copy)]
pub struct TimedAction {
    pub time: u64,
    pub simd: u8,
    pub slot: u8,
    pub action: Action,
}

/// Runs the kernel, and returns all that happened in order of time.
pub fn simulate(program: &Program) -> Vec<TimedAction> {
    let mut units = Units::new();
    let mut groups: Vec<_> = (0..RESIDENT as u64).map(|slot| Group::at(slot * LAUNCH_CYCLES)).collect();
    let mut waiting = WORKGROUPS - RESIDENT as u32;
    let mut log = Vec::new();
    let mut now = 0;
    while !groups.iter().all(Group::has_ended) {
        // The hardware serves the oldest wave first.
        let mut slots: Vec<usize> = (0..RESIDENT).collect();
        slots.sort_by_key(|&slot| groups[slot].launched);
        for slot in slots {
            let group = &mut groups[slot];
            // The SIMDs take turns at being first for the shared pipes.
            for simd in (0..SIMDS).map(|turn| (turn + (now / SLOT) as usize) % SIMDS) {
                let action = group.waves[simd].advance(now, program, &mut units, simd);
                log.extend(action.map(|action| TimedAction {
                    time: now,
                    simd: simd as u8,
                    slot: slot as u8,
                    action,
                }));
            }
            group.release_barrier(now);
            if group.has_ended() && waiting > 0 {
                waiting -= 1;
                *group = Group::at(now + LAUNCH_CYCLES);
            }
        }
        now += SLOT;
    }
    log
}

struct Units {
    vector: [Pipe; SIMDS],
    matrix: [Pipe; SIMDS],
    lds: Pipe,
    addresses: Pipe,
}

impl Units {
    fn new() -> Self {
        Self {
            vector: [const { Pipe::with_queue(0) }; SIMDS],
            matrix: [const { Pipe::with_queue(0) }; SIMDS],
            lds: Pipe::with_queue(96),
            addresses: Pipe::with_queue(256),
        }
    }
}

struct Group {
    launched: u64,
    waves: [Wave; SIMDS],
}

impl Group {
    fn at(launched: u64) -> Self {
        let wave = |simd: usize| Wave { ready_at: launched + SLOT * simd as u64, ..Wave::default() };
        Self { launched, waves: std::array::from_fn(wave) }
    }

    fn has_ended(&self) -> bool {
        self.waves.iter().all(|wave| wave.phase == Phase::Ended)
    }

    fn release_barrier(&mut self, now: u64) {
        if self.waves.iter().all(|wave| wave.phase == Phase::AtBarrier) {
            for wave in &mut self.waves {
                wave.phase = Phase::Released;
                wave.ready_at = now + BARRIER_RELEASE;
            }
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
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
    phase: Phase,
    next: usize,
    trips: u32,
    ready_at: u64,
    /// When each vector memory operation so far completes.
    vmcnt: Vec<u64>,
    /// The same for LDS and scalar memory.
    lgkmcnt: Vec<u64>,
}

impl Wave {
    fn advance(&mut self, now: u64, program: &Program, units: &mut Units, simd: usize) -> Option<Action> {
        if now < self.ready_at {
            return None;
        }
        let (phase, action) = match self.phase {
            Phase::AtBarrier | Phase::Ended => return None,
            Phase::Launching => {
                self.ready_at = now + FIRST_FETCH_CYCLES;
                (Phase::Running, Action::Start)
            }
            Phase::Released => (Phase::Running, Action::Resume),
            Phase::Ending => (Phase::Ended, Action::End),
            Phase::Running | Phase::Stalled => self.execute(program.steps[self.next], now, units, simd)?,
        };
        self.phase = phase;
        Some(action)
    }

    /// Tries the next instruction. `None` means that there is nothing new to report.
    fn execute(&mut self, step: Step, now: u64, units: &mut Units, simd: usize) -> Option<(Phase, Action)> {
        let done = |queue: &[u64], left: usize| queue.iter().rev().nth(left).is_none_or(|&end| end <= now);
        let outcome = match step {
            Step::Wait { vmcnt, lgkmcnt } => (done(&self.vmcnt, vmcnt) && done(&self.lgkmcnt, lgkmcnt))
                .then_some((Phase::Running, Action::Resume))?,
            Step::Nop { extra_slots } => {
                (now >= self.ready_at + SLOT * extra_slots).then_some((Phase::Running, Action::Resume))?
            }
            Step::End => done(&self.vmcnt, 0).then_some((Phase::Ending, Action::Issue(step)))?,
            Step::Barrier => (Phase::AtBarrier, Action::Issue(step)),
            Step::Repeat { header } if self.trips + 1 < TRIPS => {
                (self.trips, self.next, self.ready_at) = (self.trips + 1, header, now + SLOT + BRANCH_BUBBLE);
                return Some((Phase::Running, Action::Issue(step)));
            }
            Step::Repeat { .. } => (Phase::Running, Action::LeaveLoop),
            _ if self.occupy(step, now, units, simd).is_some() => (Phase::Running, Action::Issue(step)),
            _ => return (self.phase != Phase::Stalled).then_some((Phase::Stalled, Action::Stall)),
        };
        self.next += 1;
        self.ready_at = now + SLOT;
        Some(outcome)
    }

    /// Hands an instruction to its pipe, if that can take it.
    fn occupy(&mut self, step: Step, now: u64, units: &mut Units, simd: usize) -> Option<()> {
        // A counter's operations complete in order.
        let complete =
            |queue: &mut Vec<u64>, end: u64| queue.push(end.max(queue.last().map_or(0, |&last| last)));
        match step {
            Step::Vector | Step::Accumulator => drop(units.vector[simd].accept(now, SLOT)?),
            Step::Matrix => drop(units.matrix[simd].accept(now, MATRIX_CYCLES)?),
            Step::ScalarLoad => complete(&mut self.lgkmcnt, now + SCALAR_LATENCY),
            // A wave's 1,024 bytes pass the LDS port at 128 a cycle, and the vector cache at 64.
            Step::LdsRead | Step::LdsWrite => {
                complete(&mut self.lgkmcnt, units.lds.accept(now, 8)? + LDS_LATENCY)
            }
            Step::Load => complete(&mut self.vmcnt, units.addresses.accept(now, 16)? + memory_latency(now)),
            Step::Store => complete(&mut self.vmcnt, units.addresses.accept(now, 8)? + memory_latency(now)),
            _ => {}
        }
        Some(())
    }
}
