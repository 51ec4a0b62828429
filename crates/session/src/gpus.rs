//! The machine's GPUs, and how each will be traced.

use std::collections::HashMap;
use std::ffi::c_void;
use std::{env, slice};

use att_capture::journal::Agent;
use att_capture::options::{GpuFacts, Options};
use att_model::{Code, Error, Result};
use att_sys::sdk::*;

use crate::counter_list::no_counter_list;

/// A GPU, traced or not.
pub(crate) struct Gpu {
    pub agent: Agent,
    gfx_target_version: u32,
    visible_to_hip: bool,
    /// The number in its `GPU-` name, which older drivers give to all partitions of a chip.
    unique_id: u64,
    /// The bytes that each traced shader engine can hold.
    pub capacity: u64,
    /// In the device modes, the context that traces this GPU alone.
    pub device_context: Option<rocprofiler_context_id_t>,
}

/// Asks the SDK for the GPUs. None is selected yet.
pub(crate) fn list(sdk: &Sdk) -> Vec<Gpu> {
    unsafe extern "C" fn collect(
        _: rocprofiler_agent_version_t,
        agents: *mut *const c_void,
        count: usize,
        found: *mut c_void,
    ) -> Status {
        // SAFETY: `found` is the vector below, and the SDK passes `count` agents of at least our size.
        unsafe {
            let agents = (0..count).map(|index| *agents.add(index).read().cast::<rocprofiler_agent_v0_t>());
            (*found.cast::<Vec<rocprofiler_agent_v0_t>>()).extend(agents);
        }
        ROCPROFILER_STATUS_SUCCESS
    }
    let mut agents = Vec::<rocprofiler_agent_v0_t>::new();
    let (size, found) = (size_of::<rocprofiler_agent_v0_t>(), (&raw mut agents).cast());
    // SAFETY: the callback runs before this returns.
    unsafe { (sdk.query_available_agents)(ROCPROFILER_AGENT_INFO_VERSION_0, Some(collect), size, found) };
    let mut gpus: Vec<_> =
        agents.iter().filter(|agent| agent.type_ == ROCPROFILER_AGENT_TYPE_GPU).map(Gpu::new).collect();
    // The SDK takes an ambiguous id for all its GPUs, and the runtime for the end of the list.
    if let Some(AmbiguousId { entries_before, .. }) = AmbiguousId::find(&gpus) {
        for gpu in &mut gpus {
            gpu.agent.visible &= entries_before.iter().any(|entry| gpu.is_named_by(entry));
        }
    }
    gpus
}

/// The first entry of `ROCR_VISIBLE_DEVICES` that names several GPUs.
struct AmbiguousId {
    entry: String,
    entries_before: Vec<String>,
}

impl AmbiguousId {
    fn find(gpus: &[Gpu]) -> Option<Self> {
        let mut entries_before = Vec::new();
        for entry in env::var("ROCR_VISIBLE_DEVICES").ok()?.split(',').map(|entry| entry.trim().to_owned()) {
            if gpus.iter().filter(|gpu| gpu.is_named_by(&entry)).count() > 1 {
                return Some(Self { entry, entries_before });
            }
            entries_before.push(entry);
        }
        None
    }

    fn refusal(&self, gpus: &[Gpu]) -> Error {
        let named = gpus.iter().filter(|gpu| gpu.is_named_by(&self.entry));
        let numbers = named.map(|gpu| gpu.agent.index.to_string()).collect::<Vec<_>>().join(", ");
        let message = format!("GPUs {numbers} share the id {}, so the runtime uses none of them", self.entry);
        Code::NoGpuSelected.error(message).hint("name them by number in ROCR_VISIBLE_DEVICES")
    }
}

/// Whether HIP sees fewer GPUs than HSA may. The SDK also believes so of `GPU_DEVICE_ORDINAL`, which
/// HIP ignores.
fn hip_has_own_list() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|list| !list.is_empty());
    is_set("HIP_VISIBLE_DEVICES") || is_set("CUDA_VISIBLE_DEVICES")
}

/// The driver reports its memory only as banks, and WSL only as `local_mem_size`.
fn memory_bytes(raw: &rocprofiler_agent_v0_t) -> u64 {
    if raw.mem_banks.is_null() {
        return raw.local_mem_size;
    }
    // SAFETY: an agent has that many banks, which stay valid through finalisation.
    let banks = unsafe { slice::from_raw_parts(raw.mem_banks, raw.mem_banks_count as usize) };
    let own_heaps = [HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC, HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE];
    banks.iter().filter(|bank| own_heaps.contains(&bank.heap_type)).map(|bank| bank.size_in_bytes).sum()
}

/// The positions of the GPUs that the options choose and the application can use.
pub(crate) fn chosen(gpus: &[Gpu], options: &Options) -> Result<Vec<usize>> {
    let named = |agent: &Agent| options.selects_gpu(agent.index, &agent.gfx_target, &agent.product);
    let mut chosen: Vec<_> =
        (0..gpus.len()).filter(|&at| gpus[at].agent.visible && named(&gpus[at].agent)).collect();
    // Each costs a buffer, and a rank of a job usually has one GPU of eight.
    if hip_has_own_list() && chosen.iter().any(|&at| gpus[at].visible_to_hip) {
        chosen.retain(|&at| gpus[at].visible_to_hip);
    }
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    if gpus.is_empty() {
        return Err(Code::NoGpuSelected.error("the SDK lists no GPU").hint("see att-launch probe"));
    }
    if let Some(ambiguous) = AmbiguousId::find(gpus).filter(|id| id.entries_before.is_empty()) {
        return Err(ambiguous.refusal(gpus));
    }
    let listed: Vec<_> = gpus.iter().map(Gpu::describe).collect();
    Err(Code::NoGpuSelected
        .error(format!("no usable GPU is chosen; there are: {}", listed.join(", ")))
        .hint("choose one with --gpu-index, which counts all the machine's GPUs, hidden ones too"))
}

impl Gpu {
    fn new(raw: &rocprofiler_agent_v0_t) -> Self {
        // SAFETY: an agent's strings stay valid through finalisation.
        let [name, product] = [raw.name, raw.product_name].map(|text| unsafe { att_sys::text(text) });
        // The names are empty where the render node cannot be opened.
        let version = raw.gfx_target_version;
        let by_version = || format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
        let agent = Agent {
            handle: raw.id.handle,
            index: raw.logical_node_type_id.try_into().unwrap_or(0),
            node_id: raw.node_id,
            gfx_target: name.filter(|name| !name.is_empty()).unwrap_or_else(by_version),
            product: product.unwrap_or_default(),
            shader_engines: raw.num_shader_banks,
            compute_units: raw.cu_count,
            memory_bytes: memory_bytes(raw),
            visible: raw.runtime_visibility & ATT_VISIBLE_TO_HSA != 0,
            ..Agent::default()
        };
        let visible_to_hip = raw.runtime_visibility & ATT_VISIBLE_TO_HIP != 0;
        Self {
            agent,
            gfx_target_version: version,
            visible_to_hip,
            unique_id: raw.att_unique_id,
            capacity: 0,
            device_context: None,
        }
    }

    /// Whether an entry of `ROCR_VISIBLE_DEVICES` stands for it: its number, or its id or a start of that.
    fn is_named_by(&self, entry: &str) -> bool {
        match entry.to_ascii_uppercase().strip_prefix("GPU-") {
            Some(digits) => !digits.is_empty() && format!("{:016X}", self.unique_id).starts_with(digits),
            None => entry.parse() == Ok(self.agent.index),
        }
    }

    pub fn id(&self) -> rocprofiler_agent_id_t {
        rocprofiler_agent_id_t { handle: self.agent.handle }
    }

    pub fn describe(&self) -> String {
        let Agent { index, gfx_target, product, visible, .. } = &self.agent;
        let hidden = if *visible { "" } else { ", hidden from the runtime" };
        format!("GPU {index} ({}{hidden})", format!("{gfx_target} {product}").trim_end())
    }

    /// Checks the options against this GPU, and gives the parameters of its thread-trace service.
    pub fn plan(
        &mut self,
        sdk: &Sdk,
        options: &Options,
        lacks_counter_list: bool,
    ) -> Result<Vec<rocprofiler_thread_trace_parameter_t>> {
        let plan = options.check_against(&GpuFacts {
            gfx_target_version: self.gfx_target_version,
            shader_engines: self.agent.shader_engines,
            memory_bytes: Some(self.agent.memory_bytes),
        })?;
        (self.agent.engine_mask, self.capacity) = (plan.engine_mask, plan.capacity);

        let period = options.sampling_period().into();
        let other_cus = u64::from(!(1_u32 << options.target_cu));
        // Older SDKs refuse the last two, so what is off is not sent.
        let values = [
            (ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU, Some(options.target_cu.into())),
            (ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK, Some(plan.engine_mask)),
            (ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE, Some(options.buffer_size)),
            (ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT, Some(options.simd_select.into())),
            (ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL, (period > 0).then_some(period)),
            (ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL, options.serialize_all.then_some(1)),
            (
                ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER_EXCLUDE_MASK,
                options.counters_target_only.then_some(other_cus),
            ),
            (ROCPROFILER_THREAD_TRACE_PARAMETER_NO_DETAIL, options.occupancy_only.then_some(1)),
        ];
        let mut parameters: Vec<_> =
            values.into_iter().filter_map(|(kind, value)| Some(parameter(kind, value?, 0))).collect();
        let counters = options.sampled_counters();
        let usable = if counters.is_empty() { HashMap::new() } else { self.traceable_counters(sdk) };
        if !counters.is_empty() && usable.is_empty() && lacks_counter_list {
            return Err(no_counter_list(
                "--counters and --activity need the SDK's list of counters, and this SDK came without it, \
                 as in PyTorch's wheels",
            ));
        }
        for counter in counters {
            let id = usable.get(&counter.name).ok_or_else(|| unknown_counter(&counter.name, &usable))?;
            parameters.push(parameter(
                ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER,
                *id,
                counter.simd_mask,
            ));
        }
        Ok(parameters)
    }

    /// The ids of the counters that a trace can sample. Older SDKs drop any other in silence.
    fn traceable_counters(&self, sdk: &Sdk) -> HashMap<String, u64> {
        unsafe extern "C" fn collect(
            _: rocprofiler_agent_id_t,
            ids: *mut rocprofiler_counter_id_t,
            count: usize,
            found: *mut c_void,
        ) -> Status {
            if count > 0 {
                // SAFETY: `found` is the vector below, and the SDK passes `count` ids.
                unsafe {
                    (*found.cast::<Vec<rocprofiler_counter_id_t>>()).extend(slice::from_raw_parts(ids, count))
                };
            }
            ROCPROFILER_STATUS_SUCCESS
        }
        let mut ids = Vec::<rocprofiler_counter_id_t>::new();
        // SAFETY: the callback runs before this returns.
        unsafe { (sdk.iterate_agent_supported_counters)(self.id(), Some(collect), (&raw mut ids).cast()) };
        let traceable = |id: rocprofiler_counter_id_t| {
            let mut info = rocprofiler_counter_info_v0_t::default();
            // SAFETY: the struct is that of the version asked for; its name stays null on failure.
            let name = unsafe {
                (sdk.query_counter_info)(id, ROCPROFILER_COUNTER_INFO_VERSION_0, (&raw mut info).cast());
                att_sys::text(info.name)?
            };
            (name.starts_with("SQ_") && info.att_flags & ATT_COUNTER_IS_DERIVED == 0)
                .then_some((name, id.handle))
        };
        ids.into_iter().filter_map(traceable).collect()
    }
}

fn parameter(
    kind: rocprofiler_thread_trace_parameter_type_t,
    value: u64,
    simd_mask: u8,
) -> rocprofiler_thread_trace_parameter_t {
    rocprofiler_thread_trace_parameter_t { type_: kind, value, att_simd_mask: simd_mask.into() }
}

fn unknown_counter(name: &str, usable: &HashMap<String, u64>) -> Error {
    let mut names: Vec<_> = usable.keys().map(String::as_str).collect();
    names.sort_by_cached_key(|&other| (strsim::levenshtein(name, other), other));
    names.truncate(3);
    let message =
        format!("a trace cannot sample `{name}`; it takes only plain SQ_ counters that the GPU has");
    let hint = match names.as_slice() {
        [] => "leave out --counters and --activity: the SDK lists no such counter".to_owned(),
        near => format!("the closest for --counters are {}", near.join(", ")),
    };
    Code::UnknownCounter.error(message).hint(hint)
}
