//! Synthetic values of counters. They follow from a launch's waves and time, and say nothing of its code.

use att_model::formula::{Formula, Reduction};
use att_replay_plan::Fault;
use att_sys::sdk::*;

use crate::agents::{CUS_PER_ENGINE, compute_units};
use crate::capture::plan;
use crate::catalogue::{Counter, Kind};

/// Shader cycles in a microsecond.
pub const CLOCK_MHZ: u64 = 2100;

/// What stands for the waves of a launch whose grid is unknown.
const USUAL_WAVES: u64 = 1024;

/// Where an instance's id has each dimension: its number, first bit and bits. The counter is at bit 48.
pub const DIMENSIONS: [(u64, u32, u32); 2] =
    [(ATT_DIMENSION_SHADER_ENGINE, 12, 6), (ATT_DIMENSION_INSTANCE, 36, 10)];
pub const COUNTER_SHIFT: u32 = 48;

/// What the GPU has done in some time.
#[derive(Debug, Clone, Copy, Default)]
pub struct Work {
    pub waves: u64,
    pub cycles: u64,
    /// The counters of a recorded launch.
    pub recorded: &'static [(usize, f64)],
}

impl Work {
    pub fn of(launch: &rocprofiler_kernel_dispatch_info_t, duration_ns: u64) -> Self {
        let rocprofiler_dim3_t { x, y, z } = launch.grid_size;
        let items = u64::from(x).saturating_mul(y.into()).saturating_mul(z.into());
        let waves = if items == 0 { USUAL_WAVES } else { items.div_ceil(wave_size()).min(1 << 32) };
        Self { waves, cycles: duration_ns * CLOCK_MHZ / 1000, recorded: &[] }
    }
}

fn wave_size() -> u64 {
    if plan().chip.generation() == 9 { 64 } else { 32 }
}

/// The id and the value of each of a counter's instances.
pub fn instances(counter: &Counter, work: Work) -> Vec<(u64, f64)> {
    // Nothing made up may mix with a recorded run.
    let values = if plan().run.is_some() { recorded(counter, work) } else { evaluate(counter, work) };
    values.into_iter().map(|(place, value)| (counter.id << COUNTER_SHIFT | place, value)).collect()
}

/// How many instances a counter has along each of the [`DIMENSIONS`].
pub fn extents(counter: &Counter) -> [u64; 2] {
    let values = evaluate(counter, Work::default());
    let extent =
        |shift: u32, bits: u32| values.iter().map(|(place, _)| place >> shift & ((1 << bits) - 1)).max();
    DIMENSIONS.map(|(_, shift, bits)| extent(shift, bits).unwrap_or(0) + 1)
}

/// Values, each after the dimensions' bits of its id.
type Values = Vec<(u64, f64)>;

fn recorded(counter: &Counter, work: Work) -> Values {
    let named = |name: &str| work.recorded.iter().find(|&&(index, _)| plan().counter_names[index] == name);
    let sum = named(counter.name).or_else(|| named(&format!("{}_sum", counter.name)));
    sum.map(|&(_, sum)| (0, sum)).into_iter().collect()
}

fn evaluate(counter: &Counter, work: Work) -> Values {
    match &counter.kind {
        Kind::Basic(block) => basic(counter.name, block, work),
        Kind::Derived(formula) => derived(formula, work),
        Kind::Constant => vec![(0, constant(counter.name) as f64)],
    }
}

fn constant(name: &str) -> u64 {
    let (engines, simds_per_cu) = (u64::from(plan().chip.shader_engines), wave_size() / 16);
    match name {
        "cu_count" => compute_units().into(),
        "num_shader_banks" => engines,
        "simd_count" => constant("cu_count") * simds_per_cu,
        "simd_per_cu" => simds_per_cu,
        "wave_front_size" => wave_size(),
        _ => 1,
    }
}

fn basic(name: &str, block: &str, work: Work) -> Values {
    let engines = u64::from(plan().chip.shader_engines);
    let (engines, in_each) = match block {
        "SQ" | "SQG" | "SPI" => (engines, 1),
        "TA" | "TD" | "TCP" | "GL1C" => (engines, CUS_PER_ENGINE.into()),
        "TCC" | "GL2C" => (1, 16),
        _ => (1, 1),
    };
    let count = engines * in_each;
    let reads_zero = matches!(plan().scenario.fault, Some(Fault::Zeros | Fault::Empty));
    let total = if reads_zero { 0 } else { total(name, work, count) };
    let [(_, engine_shift, _), (_, instance_shift, _)] = DIMENSIONS;
    let share = |index| total / count + u64::from(index < total % count);
    let place = |index| (index / in_each) << engine_shift | (index % in_each) << instance_shift;
    (0..count).map(|index| (place(index), share(index) as f64)).collect()
}

/// The sum over all instances. The usual ratios come out in their usual ranges.
fn total(name: &str, Work { waves, cycles, .. }: Work, instances: u64) -> u64 {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    // From 1 to 32, and the same in every run.
    let own_number = 1 + name.bytes().fold(0, |hash: u64, byte| (hash * 31 + u64::from(byte)) % 1021) % 32;
    match name {
        "SQ_WAVES" | "SPI_CSN_WAVE" => waves,
        "GRBM_COUNT" | "GRBM_GUI_ACTIVE" | "SQ_CYCLES" | "SQ_BUSY_CYCLES" => cycles * instances,
        "SQ_WAVE_CYCLES" | "SQ_VALU_MFMA_BUSY_CYCLES" => cycles * constant("cu_count"),
        // Every request to memory has 64 bytes.
        _ if has(&["REQ_32B", "REQ_96B", "REQ_128B", "REQ_256B", "BUBBLE"]) => 0,
        _ if has(&["_RDREQ", "_MISS"]) => waves * 16,
        _ if has(&["_WRREQ", "BANK_CONFLICT"]) => waves * 4,
        _ if has(&["_HIT", "IDX_ACTIVE"]) => waves * 48,
        _ if has(&["CYCLE", "BUSY", "ACTIVE", "STALL", "WAIT"]) => cycles * instances * own_number / 40,
        _ => waves * own_number,
    }
}

fn derived(formula: &Formula, work: Work) -> Values {
    match formula {
        Formula::Number(number) => vec![(0, *number)],
        Formula::Name(name) => evaluate(Counter::named(name), work),
        Formula::Select(inner) => derived(inner, work).into_iter().take(1).collect(),
        Formula::Reduce(reduction, inner) => {
            let values = derived(inner, work);
            let numbers = values.iter().map(|&(_, value)| value);
            let reduced = match reduction {
                Reduction::Sum => numbers.sum(),
                Reduction::Min => numbers.fold(f64::MAX, f64::min),
                Reduction::Max => numbers.fold(f64::MIN, f64::max),
                Reduction::Mean => numbers.sum::<f64>() / values.len() as f64,
            };
            vec![(0, reduced)]
        }
        Formula::Operation(operator, left, right) => {
            // A single value goes with each of the other side's.
            let (left, right) = (derived(left, work), derived(right, work));
            let places = if left.len() < right.len() { &right } else { &left };
            let value =
                |index: usize| apply(*operator, left[index % left.len()].1, right[index % right.len()].1);
            places.iter().enumerate().map(|(index, &(place, _))| (place, value(index))).collect()
        }
    }
}

fn apply(operator: char, left: f64, right: f64) -> f64 {
    match operator {
        '+' => left + right,
        '-' => left - right,
        '*' => left * right,
        _ if right == 0.0 => 0.0,
        _ => left / right,
    }
}
