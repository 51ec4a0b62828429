//! A small model of one gfx942 or gfx950 CU. It knows the order of the instructions, and none of their times.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::step::{Action, Plan, Step};
use crate::isa::demand::{self, Demand};

const TURN: u64 = demand::TURN as u64;
const SIMDS: usize = 4;
/// The most bytes between a CU and memory. It stands in for the whole memory system.
pub(super) const BYTES_IN_FLIGHT: u64 = 36 * 1024;
/// How far behind the LDS port and the address unit may be, and still take an instruction.
const LDS_BACKLOG: u64 = 32;
const ADDRESS_BACKLOG: u64 = 128;
/// The most operations that a wave can have outstanding on lgkmcnt and on vmcnt.
const LDS_OUTSTANDING: usize = 15;
const VECTOR_OUTSTANDING: usize = 63;
const LDS_LATENCY: u64 = 44;
const SCALAR_LATENCY: u64 = 60;
const SCRATCH_LATENCY: u64 = 240;
const BARRIER_RELEASE: u64 = 8;
const BRANCH_DELAY: u64 = 16;
/// When a wave at a barrier is ready.
const NEVER: u64 = u64::MAX;

/// The times of one replay.
#[derive(Debug)]
pub(super) struct Run {
    /// For each wave, when it visited the loop's header, and whether a full iteration followed.
    pub visits: Vec<Vec<(u64, bool)>>,
    /// When the last wave ended.
    pub end: u64,
}

/// Runs the waves with that latency of vector memory.
pub(super) fn run(plans: &[Plan], latency: u64) -> Run {
    let mut machine = Machine::new(plans, latency);
    while let Some(now) = machine.next_event() {
        machine.retire_and_launch(now);
        // The SIMDs take turns to go first, as they compete for LDS and memory.
        for offset in 0..SIMDS {
            let simd = ((now / TURN) as usize + offset) % SIMDS;
            if machine.simds[simd].ready_at <= now {
                machine.take_turn(simd, now);
            }
        }
    }
    Run { visits: machine.waves.into_iter().map(|wave| wave.visits).collect(), end: machine.last_end }
}

/// The completion times of a counter's operations, which retire in order.
#[derive(Default)]
struct Counter(Vec<u64>);

impl Counter {
    fn push(&mut self, done: u64) {
        self.0.push(done.max(self.down_to(0)));
    }

    /// When no more than `count` operations are outstanding.
    #[inline]
    fn down_to(&self, count: usize) -> u64 {
        self.0.len().checked_sub(count + 1).map_or(0, |index| self.0[index])
    }
}

#[derive(Default)]
struct Wave<'a> {
    steps: &'a [Step],
    /// It cannot issue before this.
    ready_at: u64,
    priority: u8,
    vector: Counter,
    lds: Counter,
    visits: Vec<(u64, bool)>,
}

#[derive(Default)]
struct Simd {
    /// Its running waves, in the order in which they may issue.
    waves: Vec<usize>,
    /// None of them can issue before this.
    ready_at: u64,
    vector_free: u64,
    matrix_free: u64,
    /// A turn has room for one instruction of each of these kinds.
    scalar_slot: u64,
    lds_slot: u64,
    global_slot: u64,
    /// A wave ended or changed its priority.
    reorder: bool,
}

/// The way to memory, which the CU's waves share.
#[derive(Default)]
struct MemoryPath {
    latency: u64,
    address_free: u64,
    /// The completion time and bytes of each access under way, the oldest first.
    in_flight: VecDeque<(u64, u64)>,
    bytes: u64,
}

impl MemoryPath {
    /// The first time from `now` on at which there may be room for an access.
    fn room_at(&mut self, bytes: u64, now: u64) -> u64 {
        while let Some((_, returned)) = self.in_flight.pop_front_if(|&mut (done, _)| done <= now) {
            self.bytes -= returned;
        }
        let is_full = self.bytes + bytes > BYTES_IN_FLIGHT;
        let next_return = self.in_flight.front().filter(|_| is_full).map_or(now, |&(done, _)| done);
        next_return.max(self.address_free.saturating_sub(ADDRESS_BACKLOG))
    }

    /// Gives the access's completion time.
    fn send(&mut self, address_cycles: u64, bytes: u64, is_scratch: bool, now: u64) -> u64 {
        self.address_free = self.address_free.max(now) + address_cycles;
        let latency = if is_scratch { SCRATCH_LATENCY } else { self.latency };
        let done = (self.address_free + latency).max(self.in_flight.back().map_or(0, |&(done, _)| done));
        self.in_flight.push_back((done, bytes));
        self.bytes += bytes;
        done
    }
}

#[derive(Default, Clone)]
struct Workgroup {
    /// Its waves that have instructions left, started or not.
    live: usize,
    at_barrier: Vec<usize>,
}

struct Machine<'a> {
    plans: &'a [Plan],
    waves: Vec<Wave<'a>>,
    simds: [Simd; SIMDS],
    workgroups: Vec<Workgroup>,
    lds_free: u64,
    memory: MemoryPath,
    launched: usize,
    /// When waves will end that have only memory operations left, the last first.
    draining: Vec<u64>,
    ended: usize,
    last_end: u64,
}

impl<'a> Machine<'a> {
    fn new(plans: &'a [Plan], latency: u64) -> Self {
        let count = plans.iter().map(|plan| plan.workgroup + 1).max().unwrap_or(0);
        let mut workgroups = vec![Workgroup::default(); count];
        plans.iter().for_each(|plan| workgroups[plan.workgroup].live += 1);
        let mut machine = Self {
            plans,
            waves: plans.iter().map(|plan| Wave { steps: &plan.steps, ..Wave::default() }).collect(),
            simds: std::array::from_fn(|_| Simd { ready_at: NEVER, ..Simd::default() }),
            workgroups,
            lds_free: 0,
            memory: MemoryPath { latency, ..MemoryPath::default() },
            launched: 0,
            draining: Vec::new(),
            ended: 0,
            last_end: 0,
        };
        machine.launch();
        machine
    }

    /// The next turn in which anything can happen. Idle turns are skipped, which is most of the speed.
    #[inline]
    fn next_event(&self) -> Option<u64> {
        let next_end = self.draining.last().copied().unwrap_or(NEVER);
        let time = self.simds.iter().fold(next_end, |time, simd| time.min(simd.ready_at));
        (time != NEVER).then(|| time.next_multiple_of(TURN))
    }

    #[inline]
    fn retire_and_launch(&mut self, now: u64) {
        while let Some(end) = self.draining.pop_if(|&mut end| end <= now) {
            (self.ended, self.last_end) = (self.ended + 1, end);
            self.launch();
        }
    }

    /// Starts the waves that were waiting for as many ends as there have been.
    fn launch(&mut self) {
        while let Some(plan) = self.plans.get(self.launched).filter(|plan| plan.ends_before <= self.ended) {
            self.simds[plan.simd].waves.push(self.launched);
            self.wake(self.launched, self.last_end + plan.delay);
            self.launched += 1;
        }
    }

    fn wake(&mut self, wave: usize, time: u64) {
        self.waves[wave].ready_at = time;
        let simd = &mut self.simds[self.plans[wave].simd];
        simd.ready_at = simd.ready_at.min(time);
    }

    fn take_turn(&mut self, simd: usize, now: u64) {
        // A barrier that is released during this turn lowers it again.
        self.simds[simd].ready_at = NEVER;
        let mut earliest = NEVER;
        for place in 0..self.simds[simd].waves.len() {
            let wave = self.simds[simd].waves[place];
            if self.waves[wave].ready_at <= now {
                self.advance(wave, simd, now);
            }
            earliest = earliest.min(self.waves[wave].ready_at);
        }
        let (simd, waves) = (&mut self.simds[simd], &self.waves);
        simd.ready_at = simd.ready_at.min(earliest);
        if std::mem::take(&mut simd.reorder) {
            simd.waves.retain(|&wave| waves[wave].ready_at != NEVER || !waves[wave].steps.is_empty());
            simd.waves.sort_unstable_by_key(|&wave| (Reverse(waves[wave].priority), wave));
        }
    }

    /// Issues the wave's next instruction, or notes when to try again.
    #[inline]
    fn advance(&mut self, index: usize, simd: usize, now: u64) {
        let wave = &mut self.waves[index];
        while let [Step { action: Action::Visit { full }, .. }, rest @ ..] = wave.steps {
            wave.visits.push((now, *full));
            wave.steps = rest;
        }
        let [step, rest @ ..] = wave.steps else { return self.finish(index, simd, now) };
        let possible_at = self.possible_at(step, index, simd, now);
        if possible_at > now {
            self.waves[index].ready_at = possible_at;
            return;
        }
        let held = match step.action {
            Action::Issue(demand) => self.issue(demand, step.is_scratch, index, simd, now),
            Action::SetPriority(priority) => {
                (self.waves[index].priority, self.simds[simd].reorder) = (priority, true);
                TURN
            }
            _ => TURN,
        };
        let wave = &mut self.waves[index];
        wave.steps = rest;
        wave.ready_at = now + held + if step.jumped { BRANCH_DELAY } else { 0 };
        // A wave that ends at a barrier has nothing to wait for.
        if step.action == Action::Barrier && !rest.is_empty() {
            wave.ready_at = NEVER;
            let workgroup = self.plans[index].workgroup;
            self.workgroups[workgroup].at_barrier.push(index);
            self.release_if_all_arrived(workgroup, now);
        }
    }

    /// No earlier than this can the step issue. Other waves may yet get there first.
    #[inline]
    fn possible_at(&mut self, step: &Step, wave: usize, simd: usize, now: u64) -> u64 {
        let (wave, simd) = (&self.waves[wave], &self.simds[simd]);
        match step.action {
            Action::Issue(Demand::Vector { .. }) => simd.vector_free,
            Action::Issue(Demand::Matrix { .. }) => simd.vector_free.max(simd.matrix_free),
            Action::Issue(Demand::Scalar | Demand::ScalarLoad) => simd.scalar_slot,
            Action::Issue(Demand::Lds { .. }) => {
                let port = self.lds_free.saturating_sub(LDS_BACKLOG);
                simd.lds_slot.max(port).max(wave.lds.down_to(LDS_OUTSTANDING - 1))
            }
            Action::Issue(Demand::Global { bytes, .. }) => {
                let room = self.memory.room_at(bytes.into(), now);
                simd.global_slot.max(room).max(wave.vector.down_to(VECTOR_OUTSTANDING - 1))
            }
            Action::Wait { vector, lds } => {
                wave.vector.down_to(vector.into()).max(wave.lds.down_to(lds.into()))
            }
            _ => now,
        }
    }

    /// Takes the units, and gives the cycles for which the instruction holds its wave.
    #[inline]
    fn issue(&mut self, demand: Demand, is_scratch: bool, wave: usize, simd: usize, now: u64) -> u64 {
        let (wave, simd) = (&mut self.waves[wave], &mut self.simds[simd]);
        match demand {
            Demand::Vector { cycles } => {
                simd.vector_free = now + u64::from(cycles);
                cycles.into()
            }
            Demand::Matrix { pipe, wave } => {
                simd.vector_free = now + u64::from(demand::MATRIX_ISSUE);
                simd.matrix_free = now + u64::from(pipe);
                wave.into()
            }
            Demand::Scalar => {
                simd.scalar_slot = now + TURN;
                TURN
            }
            Demand::ScalarLoad => {
                simd.scalar_slot = now + TURN;
                wave.lds.push(now + SCALAR_LATENCY);
                TURN
            }
            Demand::Lds { port, wave: held } => {
                simd.lds_slot = now + TURN;
                self.lds_free = self.lds_free.max(now) + u64::from(port);
                wave.lds.push(self.lds_free + LDS_LATENCY);
                held.into()
            }
            Demand::Global { address, bytes } => {
                simd.global_slot = now + TURN;
                wave.vector.push(self.memory.send(address.into(), bytes.into(), is_scratch, now));
                TURN
            }
            Demand::Nothing { wave } => u64::from(wave).max(TURN),
        }
    }

    fn release_if_all_arrived(&mut self, workgroup: usize, now: u64) {
        if self.workgroups[workgroup].at_barrier.len() == self.workgroups[workgroup].live {
            while let Some(wave) = self.workgroups[workgroup].at_barrier.pop() {
                self.wake(wave, now + BARRIER_RELEASE);
            }
        }
    }

    /// The wave has no instruction left, and ends when its last access to memory is done.
    fn finish(&mut self, index: usize, simd: usize, now: u64) {
        let wave = &mut self.waves[index];
        wave.ready_at = NEVER;
        let end = wave.vector.down_to(0).max(now + TURN);
        self.draining.insert(self.draining.partition_point(|&later| later > end), end);
        self.simds[simd].reorder = true;
        let workgroup = self.plans[index].workgroup;
        self.workgroups[workgroup].live -= 1;
        self.release_if_all_arrived(workgroup, now);
    }
}
