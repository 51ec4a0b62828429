//! Runs the traced instructions again on a model of one CU, to learn which changes are worth trying.
//!
//! One number is fitted: the latency of vector memory at which the replay takes as long as the trace. Then the
//! instructions are edited and run again. All CUs share the memory, so a real kernel that loads faster meets a
//! longer latency: a replayed gain ranks changes, and predicts none.

mod machine;
mod step;
mod what_if;
mod window;

use std::sync::{Mutex, OnceLock};

use att_model::CodeTable;

use self::machine::Run;
use self::step::Plan;
pub use self::what_if::WhatIf;
pub(crate) use self::window::{Script, Window};
use crate::isa::demand::Hardware;
use crate::{Class, Focus, Model, ReplayFigures};

/// The range of the fitted latency. The least is that of a hit in the CU's own cache.
const LEAST_LATENCY: u64 = 100;
const MOST_LATENCY: u64 = 8000;
/// The fit ends when it is this close to the measured time, or after so many replays.
const FIT_TOLERANCE: f64 = 0.01;
const FIT_STEPS: usize = 8;
/// Waves that stall on vector memory for less of their time say nothing about its latency.
const LEAST_MEMORY_SHARE: f64 = 0.02;
/// Of a wave with enough iterations, the first warm up and the last run beside fewer waves.
const WARM_UP: usize = 4;
const WIND_DOWN: usize = 2;
const ENOUGH_ITERATIONS: usize = 12;

/// What the focus does with global memory, from the trace.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Traffic {
    pub accesses_per_iteration: f64,
    /// Of a whole CU.
    pub bytes_per_cycle: f64,
}

/// The replay of one dispatch. Each figure is worked out when it is first asked for.
#[derive(Debug)]
pub struct Replay {
    plans: Vec<Plan>,
    has_loop: bool,
    measured: f64,
    traffic: Traffic,
    /// The share of a wave's time in which it is stalled on vector memory, and that at barriers.
    memory_share: f64,
    barrier_share: f64,
    fit: OnceLock<Fit>,
    gains: Mutex<Vec<(WhatIf, f64)>>,
}

#[derive(Debug, Clone, Copy)]
struct Fit {
    core: f64,
    latency: u64,
    /// That of the unedited instructions at this latency.
    span: f64,
}

impl Replay {
    pub(crate) fn new(
        window: Window,
        code: &CodeTable,
        model: &Model,
        hardware: &Hardware,
        focus: &Focus,
        traffic: Traffic,
    ) -> Option<Self> {
        let window = window.shortened()?;
        let has_loop = focus.loop_id.is_some();
        let lives = window.waves().map(|wave| wave.life).reduce(crate::Span::hull)?;
        let share = |class| focus.wave_budget.cycles(class) / focus.cycles.mean;
        Some(Self {
            plans: step::plans(&window, code, model, hardware),
            has_loop,
            measured: if has_loop { focus.cycles.mean } else { lives.cycles() as f64 },
            traffic,
            memory_share: [Class::WaitVmem, Class::VmemQueue, Class::WaitMixed, Class::Drain]
                .map(share)
                .iter()
                .sum(),
            barrier_share: share(Class::Barrier),
            fit: OnceLock::new(),
            gains: Mutex::default(),
        })
    }

    /// The measured time beside the replay's.
    pub fn figures(&self) -> ReplayFigures {
        let Fit { core, latency, .. } = self.fit();
        ReplayFigures {
            measured_cycles: self.measured,
            core_cycles: core,
            bytes_in_flight: latency as f64 * self.traffic.bytes_per_cycle,
        }
    }

    /// The fitted latency. It absorbs the model's errors too, so it is no measurement of memory.
    pub fn fitted_latency(&self) -> u64 {
        self.fit().latency
    }

    /// The share of the replay's time that an edit saves. It ranks edits, and is no forecast.
    pub fn gain(&self, what_if: WhatIf) -> f64 {
        let mut gains = att_model::lock(&self.gains);
        if let Some(&(_, gain)) = gains.iter().find(|(known, _)| *known == what_if) {
            return gain;
        }
        let Fit { latency, span, .. } = self.fit();
        let mut plans = self.plans.clone();
        // Without a loop there is no earlier iteration to load in.
        let accesses = if self.has_loop { self.traffic.accesses_per_iteration.round() as u16 } else { 0 };
        what_if.apply(&mut plans, accesses);
        let mut gain = 1.0 - self.span(&machine::run(&plans, latency)) / span;
        if matches!(what_if, WhatIf::LoadEarlier | WhatIf::HoistLoads | WhatIf::DropWait(_)) {
            // The latency stands for every delay that the model lacks, but moving loads removes only their own.
            gain = gain.min(self.memory_share + self.barrier_share);
        }
        gains.push((what_if, gain));
        gain
    }

    /// Whether each workgroup has two waves on each SIMD that it uses.
    pub(crate) fn has_wave_pairs(&self) -> bool {
        let sharing = |plan: &Plan| {
            self.plans
                .iter()
                .filter(|other| (other.workgroup, other.simd) == (plan.workgroup, plan.simd))
                .count()
        };
        self.has_loop && self.plans.iter().all(|plan| sharing(plan) == 2)
    }

    fn fit(&self) -> Fit {
        *self.fit.get_or_init(|| self.fit_latency())
    }

    /// The time is flat while the latency is hidden and then rises in a line, so secants find it in a few steps.
    fn fit_latency(&self) -> Fit {
        let fast = machine::run(&self.plans, LEAST_LATENCY);
        let mut fit = Fit { core: self.time(&fast), latency: LEAST_LATENCY, span: self.span(&fast) };
        if self.memory_share < LEAST_MEMORY_SHARE || fit.core >= self.measured {
            return fit;
        }
        let (mut low, mut high) = (LEAST_LATENCY as f64, MOST_LATENCY as f64);
        // At a longer latency than this, the bytes would not fit in flight.
        let mut latency =
            (machine::BYTES_IN_FLIGHT as f64 / self.traffic.bytes_per_cycle).clamp(2.0 * low, high);
        let (mut previous, mut least_error) = ((low, fit.core), self.measured - fit.core);
        for _ in 0..FIT_STEPS {
            let run = machine::run(&self.plans, latency as u64);
            let time = self.time(&run);
            if (time - self.measured).abs() < least_error {
                least_error = (time - self.measured).abs();
                fit = Fit { latency: latency as u64, span: self.span(&run), ..fit };
            }
            *(if time < self.measured { &mut low } else { &mut high }) = latency;
            if least_error <= FIT_TOLERANCE * self.measured || high - low <= FIT_TOLERANCE * high {
                break;
            }
            let secant = latency + (self.measured - time) * (latency - previous.0) / (time - previous.1);
            previous = (latency, time);
            latency = if low < secant && secant < high { secant } else { (low * high).sqrt() };
        }
        fit
    }

    /// What the trace's time is compared with: the mean iteration or, without a loop, the whole run.
    fn time(&self, run: &Run) -> f64 {
        if !self.has_loop {
            return run.end as f64;
        }
        let (mut cycles, mut count) = (0, 0);
        for visits in &run.visits {
            let full = visits.windows(2).filter(|pair| pair[0].1);
            let lengths: Vec<_> = full.map(|pair| pair[1].0 - pair[0].0).collect();
            let steady = match lengths.len() {
                count @ ENOUGH_ITERATIONS.. => &lengths[WARM_UP..count - WIND_DOWN],
                _ => &lengths,
            };
            cycles += steady.iter().sum::<u64>();
            count += steady.len();
        }
        cycles as f64 / count.max(1) as f64
    }

    /// What edits are compared by: from any wave's first visit of the header to the last. The mean iteration
    /// would show false gains, as without barriers the oldest waves run ahead.
    fn span(&self, run: &Run) -> f64 {
        let times = || run.visits.iter().flatten().map(|&(time, _)| time);
        let in_loop = times().max().zip(times().min()).map(|(last, first)| last - first);
        in_loop.unwrap_or(run.end).max(1) as f64
    }
}
