//! The options as a struct, with their defaults and what follows from them.

use std::path::PathBuf;
use std::time::Duration;

use att_model::{Gpu, TraceSettings};

use super::choices::{
    AgentIndex, DecodeMode, DecoderChoice, Layout, LogLevel, OutputFormat, SamplingMethod, SamplingUnit,
    SpmUnit, SummaryUnit, TimeUnit,
};
use super::own_launches::OwnLaunches;
use super::periods::Period;
use super::ranges::Ranges;
use super::values::Counter;

/// The counters of `--activity`, in the order that the viewer expects.
const ACTIVITY_COUNTERS: [&str; 8] = [
    "SQ_BUSY_CU_CYCLES",
    "SQ_VALU_MFMA_BUSY_CYCLES",
    "SQ_ACTIVE_INST_VALU",
    "SQ_ACTIVE_INST_LDS",
    "SQ_ACTIVE_INST_VMEM",
    "SQ_ACTIVE_INST_FLAT",
    "SQ_ACTIVE_INST_SCA",
    "SQ_ACTIVE_INST_MISC",
];

/// Enough to see what runs, and too few to fill a disk.
const DEFAULT_MAX_TRACES: u64 = 32;

/// What to trace, how, and where to put it. A field has the name of its key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// The capture root. It may hold [`super::keys`].
    pub output: Option<PathBuf>,
    /// The prefix of raw files. It may hold [`super::keys`]; see [`Self::prefix`].
    pub name: Option<String>,
    /// How the launcher arranges the files.
    pub layout: Layout,
    /// Trace only kernels whose name holds a match. Without it, all but `__amd_rocclr_*`.
    pub kernel_regex: Option<String>,
    /// Never trace kernels whose name holds a match.
    pub exclude_regex: Option<String>,
    /// See [`Self::name_form`].
    pub mangled_kernels: bool,
    /// See [`Self::name_form`].
    pub truncate_kernels: bool,
    /// The launches of each kernel to trace, from 1. Without it and `dispatch_id`, the first.
    pub dispatch: Option<Ranges>,
    /// The process-wide dispatch ids to trace.
    pub dispatch_id: Option<Ranges>,
    /// The only kernels to trace, each with its own launches.
    pub launch_of: Vec<OwnLaunches>,
    /// The GPUs to trace, by position among all the machine's GPUs; see [`Self::selects_gpu`].
    pub gpu_index: Option<Ranges>,
    /// The GPUs to trace, by part of the chip's or the product's name.
    pub gpu_name: Option<String>,
    /// Launches in this much time after the process's first are neither traced nor counted.
    pub after: Option<Duration>,
    /// Launches outside ROCTx ranges of this name are neither traced nor counted.
    pub roctx_range: Option<String>,
    /// The most traces that one process takes; 0 is no limit. See [`Self::trace_limit`].
    pub max_traces: Option<u64>,
    /// The ranks to trace; see [`Self::selects_rank`].
    pub ranks: Option<Ranges>,
    /// The variable that holds the rank, where the usual ones do not.
    pub rank_variable: Option<String>,
    /// The variable that holds the number of ranks.
    pub size_variable: Option<String>,
    /// The length of a device-mode window that opens at each chosen launch; 0 is off.
    pub consecutive_kernels: u32,
    /// Trace from each `roctxProfilerResume` to the next `roctxProfilerPause`.
    pub selected_regions: bool,
    /// Only the outermost of nested resume and pause calls act.
    pub selected_regions_ref_count: bool,
    /// Record only in these stretches of time, counted from the tool's start.
    pub collection_period: Vec<Period>,
    /// The unit of their times.
    pub collection_period_unit: TimeUnit,
    /// See [`Self::wants_thread_trace`].
    pub thread_trace: Option<bool>,
    /// The CU or WGP that yields instructions.
    pub target_cu: u32,
    /// The shader engines to trace.
    pub shader_engine_mask: u64,
    /// A mask of SIMDs on gfx9, one SIMD's index later.
    pub simd_select: u32,
    /// Bytes of GPU memory, shared by the engines.
    pub buffer_size: u64,
    /// Counters as asked for by name; see [`Self::sampled_counters`].
    pub counters: Vec<Counter>,
    /// Their period, or 0; see [`Self::sampling_period`].
    pub counter_period: u32,
    /// Sample counters on the target CU only.
    pub counters_target_only: bool,
    /// The period of the activity counters; 0 is off.
    pub activity: u32,
    /// Trace wave starts and ends only.
    pub occupancy_only: bool,
    /// Serialise untraced kernels too.
    pub serialize_all: bool,
    /// Trace all that the switches below do not turn off; see [`Self::traces`].
    pub sys_trace: bool,
    /// The same, but for HSA and the compiler's HIP calls.
    pub runtime_trace: bool,
    /// Each launch with its times on the GPU, its stream and the call that made it.
    pub kernel_trace: Option<bool>,
    /// Both kinds of HIP call.
    pub hip_trace: Option<bool>,
    /// The HIP calls that the program makes itself.
    pub hip_runtime_trace: Option<bool>,
    /// The HIP calls that the compiler adds, such as `__hipRegisterFunction`.
    pub hip_compiler_trace: Option<bool>,
    /// All four kinds of HSA call.
    pub hsa_trace: Option<bool>,
    /// HSA's core calls.
    pub hsa_core_trace: Option<bool>,
    /// The calls of AMD's extension of HSA.
    pub hsa_amd_trace: Option<bool>,
    /// The calls of HSA's image extension.
    pub hsa_image_trace: Option<bool>,
    /// The calls of HSA's finalizer extension.
    pub hsa_finalizer_trace: Option<bool>,
    /// ROCTx ranges and marks.
    pub marker_trace: Option<bool>,
    /// RCCL calls.
    pub rccl_trace: Option<bool>,
    /// The runtime's copies.
    pub memory_copy_trace: Option<bool>,
    /// The HSA runtime's allocations and frees.
    pub memory_allocation_trace: Option<bool>,
    /// When scratch memory is allocated, freed and reclaimed.
    pub scratch_memory_trace: Option<bool>,
    /// All four kinds of the driver's events.
    pub kfd_trace: Option<bool>,
    /// Page migrations.
    pub kfd_page_migration_trace: Option<bool>,
    /// Page faults and unmappings.
    pub kfd_page_mapping_trace: Option<bool>,
    /// Evictions of queues.
    pub kfd_queue_trace: Option<bool>,
    /// How many of its events the driver lost.
    pub kfd_dropped_events_trace: Option<bool>,
    /// OpenMP's events.
    pub ompt_trace: Option<super::OmptCategories>,
    /// rocDecode calls with their arguments.
    pub rocdecode_trace: Option<bool>,
    /// rocJPEG calls.
    pub rocjpeg_trace: Option<bool>,
    /// See [`Self::renames_kernels`].
    pub kernel_rename: bool,
    /// The counters of each launch: a set for each pass.
    pub pmc: Vec<Vec<String>>,
    /// Sets of counters that take turns within one run.
    pub pmc_groups: Vec<Vec<String>>,
    /// The launches for which each of those keeps its turn.
    pub pmc_group_interval: u64,
    /// A file that defines further counters.
    pub extra_counters: Option<PathBuf>,
    /// The counters of the whole GPU, over time.
    pub device_counters: Vec<String>,
    /// The time from one reading of those to the next.
    pub device_counter_interval: Duration,
    /// SPM is allowed.
    pub spm_beta_enabled: bool,
    /// The counters to stream during each launch.
    pub spm: Vec<String>,
    /// The shader cycles that each streamed value covers.
    pub spm_sample_interval: u64,
    /// It has no effect, as there is one unit.
    pub spm_sample_interval_unit: Option<SpmUnit>,
    /// PC sampling is allowed.
    pub pc_sampling_beta_enabled: bool,
    /// See [`Self::sampling`].
    pub pc_sampling_method: Option<SamplingMethod>,
    /// See [`Self::sampling`].
    pub pc_sampling_unit: Option<SamplingUnit>,
    /// See [`Self::sampling`].
    pub pc_sampling_interval: Option<u64>,
    /// The formats of each process's results. Without any, rocpd.
    pub output_format: Vec<OutputFormat>,
    /// Add statistics to CSV and JSON.
    pub stats: bool,
    /// Give one table of all that was timed.
    pub summary: bool,
    /// Give one for each domain.
    pub summary_per_domain: bool,
    /// Give one for the domains that each of these regexes matches.
    pub summary_groups: Vec<String>,
    /// Where those tables go: `stderr`, `stdout`, or the name of a text file after the prefix.
    pub summary_output_file: Option<String>,
    /// The unit of their times.
    pub summary_units: SummaryUnit,
    /// Give Perfetto a track for each queue, in place of each stream.
    pub group_by_queue: bool,
    /// How the results number GPUs and CPUs.
    pub agent_index: AgentIndex,
    /// Journal the kernels and launches, and trace nothing.
    pub list_only: bool,
    /// Trace nothing until a trigger comes.
    pub on_trigger: bool,
    /// How an injected tool decodes at exit.
    pub decode: DecodeMode,
    /// The launcher that an injected tool hands decoding to.
    pub launcher: Option<PathBuf>,
    /// A tag for the journal, by which a launcher knows its own processes in a shared root.
    pub run_id: Option<String>,
    /// The folder to which a launcher will move the process's files, with [`super::keys`] for it to expand.
    pub destination: Option<PathBuf>,
    /// Libraries to load into the application before all others.
    pub preload: Vec<PathBuf>,
    /// Have Kokkos name its kernels through ROCTx, and record them under those names.
    pub kokkos_trace: bool,
    /// A ROCm whose libraries the application gets where it finds no others.
    pub rocm_root: Option<PathBuf>,
    /// Which decoder runs.
    pub decoder: DecoderChoice,
    /// Where to look first for AMD's decoder library.
    pub decoder_dir: Vec<PathBuf>,
    /// How much the tool logs to stderr.
    pub log: LogLevel,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            output: None,
            name: None,
            layout: Layout::Own,
            kernel_regex: None,
            exclude_regex: None,
            mangled_kernels: false,
            truncate_kernels: false,
            dispatch: None,
            dispatch_id: None,
            launch_of: Vec::new(),
            gpu_index: None,
            gpu_name: None,
            after: None,
            roctx_range: None,
            max_traces: None,
            ranks: None,
            rank_variable: None,
            size_variable: None,
            consecutive_kernels: 0,
            selected_regions: false,
            selected_regions_ref_count: false,
            collection_period: Vec::new(),
            collection_period_unit: TimeUnit::Seconds,
            thread_trace: None,
            target_cu: 1,
            shader_engine_mask: 0x1,
            simd_select: 0xF,
            buffer_size: 256 << 20,
            counters: Vec::new(),
            counter_period: 0,
            counters_target_only: false,
            activity: 0,
            occupancy_only: false,
            serialize_all: false,
            sys_trace: false,
            runtime_trace: false,
            kernel_trace: None,
            hip_trace: None,
            hip_runtime_trace: None,
            hip_compiler_trace: None,
            hsa_trace: None,
            hsa_core_trace: None,
            hsa_amd_trace: None,
            hsa_image_trace: None,
            hsa_finalizer_trace: None,
            marker_trace: None,
            rccl_trace: None,
            memory_copy_trace: None,
            memory_allocation_trace: None,
            scratch_memory_trace: None,
            kfd_trace: None,
            kfd_page_migration_trace: None,
            kfd_page_mapping_trace: None,
            kfd_queue_trace: None,
            kfd_dropped_events_trace: None,
            ompt_trace: None,
            rocdecode_trace: None,
            rocjpeg_trace: None,
            kernel_rename: false,
            pmc: Vec::new(),
            pmc_groups: Vec::new(),
            pmc_group_interval: 1,
            extra_counters: None,
            device_counters: Vec::new(),
            device_counter_interval: Duration::from_millis(10),
            spm_beta_enabled: false,
            spm: Vec::new(),
            spm_sample_interval: 4096,
            spm_sample_interval_unit: None,
            pc_sampling_beta_enabled: false,
            pc_sampling_method: None,
            pc_sampling_unit: None,
            pc_sampling_interval: None,
            output_format: Vec::new(),
            stats: false,
            summary: false,
            summary_per_domain: false,
            summary_groups: Vec::new(),
            summary_output_file: None,
            summary_units: SummaryUnit::Nanoseconds,
            group_by_queue: false,
            agent_index: AgentIndex::Relative,
            list_only: false,
            on_trigger: false,
            decode: DecodeMode::Auto,
            launcher: None,
            run_id: None,
            destination: None,
            preload: Vec::new(),
            kokkos_trace: false,
            rocm_root: None,
            decoder: DecoderChoice::Auto,
            decoder_dir: Vec::new(),
            log: LogLevel::Off,
        }
    }
}

/// The form of a kernel's name that the regexes see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameForm {
    /// `void gemm<float>(float*, int)`
    Demangled,
    /// `_Z4gemmIfEvPT_i.kd`
    Mangled,
    /// `gemm`
    Truncated,
}

impl Options {
    /// The form of name that the regexes see. As in rocprofv3, truncation wins.
    pub fn name_form(&self) -> NameForm {
        match (self.truncate_kernels, self.mangled_kernels) {
            (true, _) => NameForm::Truncated,
            (false, true) => NameForm::Mangled,
            (false, false) => NameForm::Demangled,
        }
    }

    /// Whether any table of the summary is asked for.
    pub fn wants_summary(&self) -> bool {
        self.summary || self.summary_per_domain || !self.summary_groups.is_empty()
    }

    /// The most traces that one process takes; 0 is no limit. Our own is for a choice that has no end.
    pub fn trace_limit(&self) -> u64 {
        let is_named =
            [&self.dispatch, &self.dispatch_id].into_iter().flatten().any(|set| set.last().is_some());
        let is_named_for_each =
            !self.launch_of.is_empty() && self.launch_of.iter().all(|own| own.numbers.last().is_some());
        let is_unlimited = is_named || is_named_for_each || self.layout == Layout::Rocprofv3;
        self.max_traces.unwrap_or(if is_unlimited { 0 } else { DEFAULT_MAX_TRACES })
    }

    /// The counters to sample, those of `activity` included, in the order of their columns.
    pub fn sampled_counters(&self) -> Vec<Counter> {
        if self.activity == 0 {
            return self.counters.clone();
        }
        ACTIVITY_COUNTERS.map(|name| Counter { name: name.to_owned(), simd_mask: 0xF }).into()
    }

    /// Their period; 0 without counters.
    pub fn sampling_period(&self) -> u32 {
        if self.activity == 0 { self.counter_period } else { self.activity }
    }

    /// Whether `gpu_index` and `gpu_name` choose this GPU.
    pub fn selects_gpu(&self, gpu: &Gpu) -> bool {
        let is_in_a_name = |part: &String| {
            let mut names = [&gpu.gfx_target, &gpu.name].into_iter().flatten();
            names.any(|name| name.to_lowercase().contains(&part.to_lowercase()))
        };
        self.gpu_index.as_ref().is_none_or(|indices| indices.contains(gpu.number()))
            && self.gpu_name.as_ref().is_none_or(is_in_a_name)
    }

    /// The thread-trace parameters, as a capture records them.
    pub fn settings(&self) -> TraceSettings {
        TraceSettings {
            target_cu: self.target_cu,
            shader_engine_mask: self.shader_engine_mask,
            simd_select: self.simd_select,
            buffer_size: self.buffer_size,
            counter_period: self.sampling_period(),
            occupancy_only: self.occupancy_only,
        }
    }
}
