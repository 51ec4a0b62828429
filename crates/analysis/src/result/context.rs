//! What was traced, and the figures of the whole dispatch.

use att_model::{DispatchInfo, Kernel};
use serde::Serialize;

use super::Warning;
use crate::Class;

/// A traced dispatch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Subject {
    /// The dispatch id in file names.
    pub id: u64,
    /// The GPU's handle in file names.
    pub agent: u64,
    /// The kernel's name.
    pub kernel: Option<String>,
    /// Which launch of that kernel it was, from 1.
    pub launch: Option<u64>,
    /// The name given to the trace.
    pub label: Option<String>,
    /// The chip, such as `gfx942`.
    pub gfx_target: Option<String>,
    /// The architecture's major version.
    pub gfxip: Option<u8>,
    /// The GPU's position among its machine's GPUs.
    pub gpu_index: Option<u32>,
    /// The machine.
    pub host: Option<String>,
    /// The process.
    pub pid: Option<u32>,
    /// The process's rank in its job.
    pub rank: Option<u32>,
    /// The grid, in work-items.
    pub grid: Option<[u32; 3]>,
    /// The workgroup, in work-items.
    pub workgroup: Option<[u32; 3]>,
    /// Says so if the trace is replayed or synthetic.
    pub origin: Option<String>,
    /// The folder of its run, where the path that was given holds several runs.
    pub folder: Option<String>,
}

impl Subject {
    pub(crate) fn new(info: &DispatchInfo, gfxip: Option<u8>) -> Self {
        let info = info.clone();
        Self {
            id: info.launch.dispatch_id,
            agent: info.gpu.handle,
            kernel: info.kernel.as_ref().map(Kernel::name),
            launch: info.launch.number,
            label: info.label,
            gfx_target: info.gpu.gfx_target,
            gfxip,
            gpu_index: info.gpu.index,
            host: info.host,
            pid: info.pid,
            rank: info.rank,
            grid: info.launch.shape.grid,
            workgroup: info.launch.shape.workgroup,
            origin: info.origin.label().map(str::to_owned),
            folder: info.run_folder,
        }
    }
}

/// How much was traced, and how well.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Coverage {
    /// Only each instruction's totals were there: no waves, and so nothing but hotspots and the listing.
    pub totals_only: bool,
    /// Waves with instructions.
    pub waves: u64,
    /// How many of them the selectors chose, if any selector narrowed the dispatch.
    pub chosen_waves: Option<u64>,
    /// The workgroups that those waves belong to (inferred).
    pub workgroups: Option<u64>,
    /// The CUs (on RDNA, WGPs) that they ran on.
    pub compute_units: u64,
    /// The SIMDs that they ran on.
    pub simds: u64,
    /// Instructions executed; a barrier counts once.
    pub instructions: u64,
    /// Those without a PC.
    pub unresolved_instructions: u64,
    /// Waves that outlived the trace.
    pub truncated_waves: u64,
    /// Times that a wave's context was switched.
    pub context_switches: u64,
    /// No wave is truncated and no data was lost.
    pub complete: bool,
    /// Every instruction has a PC, and nothing suggests that any is wrong.
    pub in_step: bool,
    /// What limits the result.
    pub warnings: Vec<Warning>,
}

/// What keeps more waves from running.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Limiter {
    /// The hardware has no more wave slots.
    WaveSlots,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// LDS.
    Lds,
}

/// Waves per SIMD.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Occupancy {
    /// The most traced waves that one SIMD held at once.
    pub observed_peak: u32,
    /// What the kernel's resources allow, as a mean over the SIMDs.
    pub limit: Option<f64>,
    /// The resource that sets the limit.
    pub limiter: Option<Limiter>,
    /// Vector registers allocated per lane, accumulation registers included.
    pub vgprs: Option<u32>,
    /// The waves that those allow.
    pub waves_by_vgprs: Option<u32>,
    /// Scalar registers.
    pub sgprs: Option<u32>,
    /// LDS bytes per workgroup.
    pub lds_bytes: Option<u32>,
    /// LDS bytes that the workgroups share.
    pub lds_capacity: Option<u32>,
    /// Waves per workgroup.
    pub waves_per_workgroup: Option<u32>,
}

/// The matrix pipes of the traced SIMDs (modelled). An unknown opcode makes the figures null.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MatrixUse {
    /// Matrix instructions executed.
    pub instructions: u64,
    /// Their mnemonics, sorted.
    pub opcodes: Vec<String>,
    /// Cycles in which a pipe was busy.
    pub busy_cycles: Option<u64>,
    /// From each SIMD's first wave to its last, summed.
    pub window_cycles: Option<u64>,
    /// Busy cycles over the window.
    pub utilization: Option<f64>,
    /// The rest of the window, by what the pipe waited for.
    pub idle: Vec<IdleCycles>,
    /// The longest that an instruction queued for its pipe.
    pub longest_queueing: Option<u64>,
    /// Whether idle cycles were followed through barriers to the wave that was late.
    pub follows_barriers: bool,
    /// The hardware's own count, if it was captured.
    pub hardware: Option<HardwareCheck>,
}

/// Idle cycles of the matrix pipes with one cause.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct IdleCycles {
    /// The cause.
    pub class: Class,
    /// The cycles.
    pub cycles: u64,
}

/// `SQ_VALU_MFMA_BUSY_CYCLES` beside the model, over all traced waves, and so only without a selection.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HardwareCheck {
    /// The counter's sum on the traced CUs.
    pub counted_cycles: u64,
    /// The cycles of the matrix instructions that were traced there.
    pub modelled_cycles: u64,
}

/// The barriers of the workgroups (inferred).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Barriers {
    /// Times that a workgroup met.
    pub meetings: u64,
    /// Those at which its waves stood at different instructions, as in a ping-pong schedule.
    pub at_different_instructions: u64,
    /// The share of meetings at which the workgroup's most often late wave came last.
    pub straggler_share: f64,
    /// The least and greatest such share of one workgroup.
    pub straggler_share_range: [f64; 2],
    /// That wave, in the workgroup with the greatest share.
    pub straggler: String,
    /// The fewest and most waves in a workgroup.
    pub waves_per_workgroup: [u32; 2],
    /// The most cycles between two waves leaving one barrier.
    pub longest_release: u64,
    /// What made the last wave late, the largest first.
    pub delays: Vec<Delay>,
}

/// Cycles that the last wave to reach a barrier spent since the barrier before, and the others did not.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Delay {
    /// On what.
    pub class: Class,
    /// The mean per meeting.
    pub cycles: f64,
}

/// The chosen cycles of all waves. The four parts sum to the total.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WaveTime {
    /// All of them.
    pub total: u64,
    /// Before a wave's first loop.
    pub prologue: u64,
    /// In loops.
    pub loops: u64,
    /// After a wave's last loop.
    pub epilogue: u64,
    /// Between loops, in waves that entered none, and after a loss of data.
    pub other: u64,
    /// Cycles per wave.
    pub cycles_per_wave: Option<super::Spread>,
}

/// One in-trace counter (measured).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CounterSummary {
    /// Its column in the trace.
    pub index: usize,
    /// Its name, if the capture kept it.
    pub name: Option<String>,
    /// Samples, on all CUs.
    pub samples: u64,
    /// Their sum.
    pub total: u64,
    /// The sum of those on the CUs whose waves were traced.
    pub total_on_traced_units: u64,
    /// The largest sample.
    pub max: u16,
}

/// One value that waves wrote with `s_ttracedata` (measured).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Marker {
    /// The value.
    pub value: u64,
    /// Its name, if the code object lists it.
    pub name: Option<String>,
    /// How often it was written.
    pub count: u64,
    /// The mean cycles until the same wave wrote its next value.
    pub cycles_to_next: Option<f64>,
}
