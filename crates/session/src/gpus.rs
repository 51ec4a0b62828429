//! The machine's GPUs, and which of them the options choose.

use std::{env, slice};

use att_capture::journal::Agent;
use att_capture::options::Options;
use att_model::{Code, Error, GfxVersion, Gpu, Result, known};
use att_sys::sdk::*;

use crate::counter_setup::CounterSetup;

/// A GPU as the SDK lists it, traced or not.
pub(crate) struct SdkGpu {
    pub agent: Agent,
    visible_to_hip: bool,
    /// The number in its `GPU-` name, which older drivers give to all partitions of a chip.
    unique_id: u64,
    /// The bytes that each traced shader engine can hold.
    pub capacity: u64,
    /// The options of its thread trace, less what was dropped for it.
    pub trace_options: Option<Options>,
    /// In the device modes, the context that traces this GPU alone.
    pub device_context: Option<rocprofiler_context_id_t>,
    pub counters: CounterSetup,
}

/// The GPUs among the agents. None is selected yet.
pub(crate) fn list(agents: &[rocprofiler_agent_v0_t]) -> Vec<SdkGpu> {
    let mut gpus: Vec<_> =
        agents.iter().filter(|agent| agent.type_ == ROCPROFILER_AGENT_TYPE_GPU).map(SdkGpu::new).collect();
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
    fn find(gpus: &[SdkGpu]) -> Option<Self> {
        let mut entries_before = Vec::new();
        for entry in env::var("ROCR_VISIBLE_DEVICES").ok()?.split(',').map(|entry| entry.trim().to_owned()) {
            if gpus.iter().filter(|gpu| gpu.is_named_by(&entry)).count() > 1 {
                return Some(Self { entry, entries_before });
            }
            entries_before.push(entry);
        }
        None
    }

    fn refusal(&self, gpus: &[SdkGpu]) -> Error {
        let named = gpus.iter().filter(|gpu| gpu.is_named_by(&self.entry));
        let numbers = named.map(|gpu| gpu.agent.spec.number().to_string()).collect::<Vec<_>>().join(", ");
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
pub(crate) fn chosen(gpus: &[SdkGpu], options: &Options) -> Result<Vec<usize>> {
    let is_chosen = |agent: &Agent| agent.visible && options.selects_gpu(&agent.spec);
    let mut chosen: Vec<_> = (0..gpus.len()).filter(|&at| is_chosen(&gpus[at].agent)).collect();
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
    let listed: Vec<_> = gpus.iter().map(SdkGpu::describe).collect();
    Err(Code::NoGpuSelected
        .error(format!("no usable GPU is chosen; there are: {}", listed.join(", ")))
        .hint("choose one with --gpu-index, which counts all the machine's GPUs, hidden ones too"))
}

impl SdkGpu {
    fn new(raw: &rocprofiler_agent_v0_t) -> Self {
        // SAFETY: an agent's strings stay valid through finalisation.
        let [name, product] = [raw.name, raw.product_name].map(|text| unsafe { att_sys::text(text) });
        let spec = Gpu {
            handle: raw.id.handle,
            index: Some(raw.logical_node_type_id.try_into().unwrap_or(0)),
            node_id: Some(raw.node_id),
            // The names are empty where the render node cannot be opened.
            gfx_target: name.and_then(known).or_else(|| Some(GfxVersion(raw.gfx_target_version).to_string())),
            name: product.and_then(known),
            shader_engines: known(raw.num_shader_banks),
            compute_units: known(raw.cu_count),
            memory_bytes: known(memory_bytes(raw)),
        };
        let agent =
            Agent { spec, visible: raw.runtime_visibility & ATT_VISIBLE_TO_HSA != 0, ..Agent::default() };
        let visible_to_hip = raw.runtime_visibility & ATT_VISIBLE_TO_HIP != 0;
        Self {
            agent,
            visible_to_hip,
            unique_id: raw.att_unique_id,
            capacity: 0,
            trace_options: None,
            device_context: None,
            counters: CounterSetup::default(),
        }
    }

    /// Whether an entry of `ROCR_VISIBLE_DEVICES` stands for it: its number, or its id or a start of that.
    fn is_named_by(&self, entry: &str) -> bool {
        match entry.to_ascii_uppercase().strip_prefix("GPU-") {
            Some(digits) => !digits.is_empty() && format!("{:016X}", self.unique_id).starts_with(digits),
            None => entry.parse() == Ok(self.agent.spec.number()),
        }
    }

    pub fn id(&self) -> rocprofiler_agent_id_t {
        rocprofiler_agent_id_t { handle: self.agent.spec.handle }
    }

    pub fn describe(&self) -> String {
        let Agent { spec, visible, .. } = &self.agent;
        let names: Vec<&str> =
            [&spec.gfx_target, &spec.name].into_iter().flatten().map(String::as_str).collect();
        let hidden = if *visible { "" } else { ", hidden from the runtime" };
        format!("GPU {} ({}{hidden})", spec.number(), names.join(" "))
    }
}
