//! What the services beside thread trace recorded: `run` in the JSON of `report` and `diff`. Times are nanoseconds.

use std::collections::BTreeMap;

use att_model::service::Times;
use serde::Serialize;

use super::{
    Address, Diagnosis, Finding, Resource, Roofline, SourceLine, SpeedOfLight, TracedLaunch, Unmatched,
    Warning, cut,
};

/// A run's kernels, calls, copies, GPUs, counters and samples. Each list has its greatest entry first.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunReport {
    /// Says so if the records are not straight from a GPU.
    pub origin: Option<String>,
    /// The processes that left records, over all passes.
    pub processes: usize,
    /// The passes that left records. Each figure is from one pass; only samples are added over all.
    pub passes: usize,
    /// Whether the times are from a pass that neither counters nor a thread trace disturbed.
    pub undisturbed: bool,
    /// The positions in `Run::records` of that pass's processes.
    #[serde(skip)]
    pub timed_sources: Vec<usize>,
    /// Why the GPUs are mostly idle, if they are.
    pub findings: Vec<Finding>,
    /// The kernel that the report's own `bound` is about.
    pub explained_kernel: Option<String>,
    /// Each thread trace, in the order of `dispatches`, with its partner in the timed pass.
    pub traces: Vec<TracedLaunch>,
    /// The counted and traced launches that have no partner there.
    pub unmatched: Vec<Unmatched>,
    /// The kernels, by name.
    pub kernels: Vec<KernelSummary>,
    /// The functions, and the ROCTx ranges and marks by their text.
    pub calls: Vec<CallSummary>,
    /// The runtime's copies, by direction.
    pub copies: Vec<MemorySummary>,
    /// Allocations, frees and uses of scratch memory, by operation.
    pub allocations: Vec<MemorySummary>,
    /// The GPUs that ran a kernel.
    pub gpus: Vec<GpuActivity>,
    /// What was counted over time on whole devices.
    pub device_counters: Vec<DeviceCounter>,
    /// The PC samples.
    pub samples: Samples,
    /// What limits how far the figures can be trusted.
    pub warnings: Vec<Warning>,
    /// How many entries `--top` left out, by the list's key.
    pub omitted: BTreeMap<String, usize>,
}

impl RunReport {
    /// The kernel that [`Self::explained_kernel`] names.
    pub fn explained(&self) -> Option<&KernelSummary> {
        self.kernels.iter().find(|kernel| Some(&kernel.name) == self.explained_kernel.as_ref())
    }

    /// Cuts each list that grows with the application to its `top` entries.
    pub fn keep_top(&mut self, top: usize) {
        let Self { kernels, calls, samples, device_counters, unmatched, omitted, .. } = self;
        let mut note = |key: &str, count: usize| {
            if count > 0 {
                *omitted.entry(key.to_owned()).or_default() += count;
            }
        };
        note("kernels", cut(kernels, top));
        note("unmatched", cut(unmatched, top));
        note("calls", cut(calls, top));
        note("device_counters", cut(device_counters, top));
        note("samples.instructions", cut(&mut samples.instructions, top));
        note("samples.lines", cut(&mut samples.lines, top));
    }
}

/// The durations of the records with one name. All are null if the records have no times.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Durations {
    /// Their sum.
    pub total_ns: Option<u64>,
    /// Their mean.
    pub mean_ns: Option<f64>,
    /// The shortest.
    pub min_ns: Option<u64>,
    /// The longest.
    pub max_ns: Option<u64>,
    /// Their standard deviation, which takes two.
    pub deviation_ns: Option<f64>,
}

impl From<Times> for Durations {
    fn from(times: Times) -> Self {
        let (min_ns, max_ns) = times.extremes.unzip();
        Self {
            total_ns: (times.count > 0).then_some(times.sum),
            mean_ns: (times.count > 0).then(|| times.mean()),
            min_ns,
            max_ns,
            deviation_ns: (times.count > 1).then(|| times.deviation()),
        }
    }
}

/// The launches of the kernels with one name.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct KernelSummary {
    /// Its name, or the ROCTx range that `--kernel-rename` named it after.
    pub name: String,
    /// How often it ran.
    pub launches: u64,
    /// How long.
    #[serde(flatten)]
    pub durations: Durations,
    /// Its share of all kernels' time. Null if an undisturbed pass did not run it.
    pub share: Option<f64>,
    /// Its times were taken beside counters, which make kernels run one at a time.
    pub serialised: bool,
    /// Each counter's sum, over its instances and the launches in which it was counted.
    pub counters: BTreeMap<String, f64>,
    /// How many launches those are, for each counter that was not counted in exactly `launches`.
    pub counted_launches: BTreeMap<String, u64>,
    /// What follows from the counters, for the mean of the counted launches.
    pub metrics: Metrics,
    /// How near each resource is to its peak. Empty without counters.
    pub speed_of_light: Vec<SpeedOfLight>,
    /// Its point under the roofs, if operations, bytes and times are all known.
    pub roofline: Option<Roofline>,
    /// What limits it, by all the evidence.
    pub diagnosis: Diagnosis,
    /// The sum of each counter that the hardware streamed.
    pub spm: BTreeMap<String, f64>,
    /// The PC samples that fell in it.
    pub samples: u64,
    /// The time of each launch, in the order of the records.
    #[serde(skip)]
    pub launch_times_ns: Vec<f32>,
}

impl KernelSummary {
    /// Its row in the speed-of-light table.
    pub fn resource(&self, resource: Resource) -> Option<&SpeedOfLight> {
        self.speed_of_light.iter().find(|row| row.resource == resource)
    }

    /// A counter's mean over the launches in which it was counted.
    pub fn mean_count(&self, counter: &str) -> Option<f64> {
        Some(
            self.counters.get(counter)?
                / *self.counted_launches.get(counter).unwrap_or(&self.launches) as f64,
        )
    }
}

/// The metrics of a kernel's mean launch. Each is null, or empty, unless its counters were collected.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Metrics {
    /// The time that the rates are over: the mean of the counted launches' partners in the timed pass.
    pub launch_ns: Option<f64>,
    /// The mean grid of the counted launches, in work-items.
    pub work_items: Option<f64>,
    /// The bytes that L2 read from beyond itself.
    pub bytes_read: Option<f64>,
    /// The bytes that it wrote there.
    pub bytes_written: Option<f64>,
    /// Both, over the launch's time.
    pub bytes_per_second: Option<f64>,
    /// That as a share of the memory's peak.
    pub share_of_peak_bandwidth: Option<f64>,
    /// The share of L2's requests that hit.
    pub l2_hit_rate: Option<f64>,
    /// The share of the LDS's active cycles that bank conflicts took.
    pub lds_conflict_share: Option<f64>,
    /// Cycles of conflict for each cycle of access.
    pub lds_conflicts_per_access: Option<f64>,
    /// The share of the cycles in which the matrix units were busy.
    pub matrix_utilization: Option<f64>,
    /// The share of the waves' time in which they waited for memory, LDS or a barrier.
    pub wait_share: Option<f64>,
    /// Matrix operations, by type.
    pub matrix_operations: BTreeMap<String, f64>,
    /// Vector operations by type, as if every lane were active.
    pub vector_operations: BTreeMap<String, f64>,
    /// All of those, over the launch's time.
    pub operations_per_second: Option<f64>,
    /// The time that they take at the GPU's peak, as a share of the launch's.
    pub share_of_peak_operations: Option<f64>,
    /// Operations for each byte read or written.
    pub operations_per_byte: Option<f64>,
    /// Which side of the roofline it is on. Null if a type that was not counted could change that.
    pub roofline: Option<Roof>,
}

/// The peak that a kernel's counted work would reach first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Roof {
    /// The memory's bandwidth.
    Memory,
    /// The operations per second.
    Compute,
}

/// The calls of one function.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CallSummary {
    /// The function, or the text of a range or mark.
    pub name: String,
    /// The SDK's name for its kind, such as `HIP_RUNTIME_API_EXT`.
    pub domain: String,
    /// How often it was called.
    pub calls: u64,
    /// How long that took, with the calls that were made inside it.
    #[serde(flatten)]
    pub durations: Durations,
}

/// The copies in one direction, or the memory operations of one kind.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MemorySummary {
    /// Such as `MEMORY_COPY_HOST_TO_DEVICE`.
    pub name: String,
    /// How many there were.
    pub count: u64,
    /// Their sizes together. rocprofv3's CSV has none for copies.
    pub bytes: Option<u64>,
    /// How long they took.
    #[serde(flatten)]
    pub durations: Durations,
}

/// How busy one GPU was with the kernels that were recorded.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GpuActivity {
    /// Its machine.
    pub host: Option<String>,
    /// The process, where the machine is unknown and so each process's use of a GPU stands alone.
    pub pid: Option<u32>,
    /// The number that `--gpu` selects it by.
    pub gpu: u64,
    /// Its chip.
    pub gfx_target: Option<String>,
    /// The product's name.
    pub name: Option<String>,
    /// Its launches that have times.
    pub launches: u64,
    /// The time in which at least one of them ran.
    pub busy_ns: u64,
    /// From the first one's start to the last one's end.
    pub span_ns: u64,
    /// The first over the second.
    pub busy_share: Option<f64>,
    /// The idle time that recurs from launch to launch. Null unless the times are undisturbed.
    pub recurring_idle_ns: Option<u64>,
    /// The other idle time: start-up, pauses that do not recur, and where launches were not recorded.
    pub other_idle_ns: Option<u64>,
    /// The busy time in which only collectives ran.
    pub collective_ns: Option<u64>,
}

/// One counter of one device, over the whole run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DeviceCounter {
    /// The number that `--gpu` selects the device by; null for one that is no GPU.
    pub gpu: Option<u64>,
    /// The counter.
    pub name: String,
    /// How often it was read.
    pub readings: u64,
    /// The sum of the readings.
    pub total: f64,
    /// The greatest.
    pub max: f64,
}

/// Where the waves were when they were sampled.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Samples {
    /// The valid samples.
    #[serde(flatten)]
    pub counts: SampleCounts,
    /// How many more the hardware marked invalid. rocprofv3 keeps no count of them.
    pub invalid: u64,
    /// By instruction.
    pub instructions: Vec<SampledInstruction>,
    /// By source line, of those that have one.
    pub lines: Vec<SampledLine>,
}

/// Some samples. Only stochastic ones say whether the wave issued.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SampleCounts {
    /// How many.
    pub total: u64,
    /// Those whose wave issued its instruction.
    pub issued: u64,
    /// The others, by the SDK's name for the reason, such as `WAITCNT`.
    pub stall_reasons: BTreeMap<&'static str, u64>,
}

impl std::ops::AddAssign<&Self> for SampleCounts {
    fn add_assign(&mut self, other: &Self) {
        self.total += other.total;
        self.issued += other.issued;
        for (reason, count) in &other.stall_reasons {
            *self.stall_reasons.entry(reason).or_default() += count;
        }
    }
}

/// The samples at one instruction. rocprofv3's CSV has no addresses, so there equal instructions of a line are one.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SampledInstruction {
    /// The kernel that the wave ran.
    pub kernel: Option<String>,
    /// The id of its code object.
    pub code_object: Option<u64>,
    /// Its offset from where that was loaded.
    pub pc: Option<Address>,
    /// Its disassembly.
    pub text: Option<String>,
    /// Its innermost source line outside the toolchain's own headers.
    pub source: Option<SourceLine>,
    /// Its samples.
    #[serde(flatten)]
    pub counts: SampleCounts,
}

/// The samples at one source line.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SampledLine {
    /// The line.
    pub source: SourceLine,
    /// Its samples.
    #[serde(flatten)]
    pub counts: SampleCounts,
}
