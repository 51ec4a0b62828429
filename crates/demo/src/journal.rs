//! What the tool would have written down, had a GPU run the kernels.

use att_capture::journal::{Agent, Engine, Entry, Header, Settings, Trace, VERSION};
use att_capture::layout::{CodeObjectFile, TraceFile};
use att_model::{
    AgentProperties, CodeObject, CounterInfo, Gpu, Launch, Origin, Property, Shape, TraceSettings,
};

use crate::counters;
use crate::kernels::{COMPUTE_UNITS, Kernel, TARGET_CU, WORKGROUP, XCCS};

pub const AGENT: u64 = 1;
pub const THREAD: u64 = 1;
pub const CLOCK_MHZ: u64 = 2100;

const GFX_TARGET: &str = "gfx942";
const PID: u32 = 1;
const BUFFER_BYTES: u64 = 96 << 20;

/// A kernel whose first launch is traced, and the dispatch id of that.
pub type Traced<'a> = (&'a Kernel, u64);

pub fn trace_file(dispatch_id: u64) -> String {
    TraceFile { prefix: PID.to_string(), agent: AGENT, dispatch_id, shader_engine: 0 }.name()
}

pub fn code_object_file(kernel: &Kernel) -> String {
    CodeObjectFile { prefix: PID.to_string(), gfx_target: GFX_TARGET.into(), id: kernel.id }.name()
}

pub fn shape(kernel: &Kernel) -> Shape {
    Shape {
        kernel_id: kernel.id,
        agent: AGENT,
        grid: Some(kernel.grid),
        workgroup: Some(WORKGROUP),
        lds_bytes: Some(kernel.lds_bytes),
        scratch_bytes: Some(0),
        ..Shape::default()
    }
}

/// The journal's text. `tables` are what the records of other services refer to.
pub fn text(product: &str, traced: &[Traced<'_>], tables: Vec<Entry>) -> Vec<u8> {
    let header = Header {
        version: VERSION,
        host: "synthetic".into(),
        pid: PID,
        origin: Origin::Synthetic,
        records_origin: Origin::Synthetic,
        ..Header::default()
    };
    let trace = TraceSettings {
        target_cu: TARGET_CU.into(),
        shader_engine_mask: 1,
        simd_select: 0xF,
        buffer_size: BUFFER_BYTES,
        ..TraceSettings::default()
    };
    let opening =
        [Entry::Process(header), Entry::Settings(Settings { trace, ..Settings::default() }), agent(product)];
    let mut text = Vec::new();
    for entry in
        opening.into_iter().chain(tables).chain(traced.iter().flat_map(entries)).chain([Entry::End(0)])
    {
        entry.append_to(&mut text);
    }
    text
}

/// What the counters' metrics need: the GPU's size and clock, and the counters' names.
pub fn counter_tables(kernel: &Kernel) -> Vec<Entry> {
    let values = [("num_xcc", XCCS), ("max_engine_clk_fcompute", CLOCK_MHZ)];
    let values = values.map(|(name, number)| (name.to_owned(), Property::Number(number))).into();
    let counter = |(id, (name, _))| Entry::Counter(CounterInfo { id, name, ..CounterInfo::default() });
    let counters = (1..).zip(counters::of(kernel)).map(counter);
    [Entry::AgentProperties(AgentProperties { handle: AGENT, values })].into_iter().chain(counters).collect()
}

fn agent(product: &str) -> Entry {
    let spec = Gpu {
        handle: AGENT,
        index: Some(0),
        node_id: Some(0),
        gfx_target: Some(GFX_TARGET.into()),
        name: Some(product.into()),
        shader_engines: Some(32),
        compute_units: Some(COMPUTE_UNITS),
        memory_bytes: None,
    };
    Entry::Agent(Agent { spec, visible: true, selected: true, engine_mask: 1 })
}

fn entries(&(kernel, dispatch_id): &Traced<'_>) -> [Entry; 4] {
    let (load, modelled) = (kernel.load(), kernel.modelled());
    let launch = Launch { dispatch_id, number: Some(1), shape: shape(kernel), ..Launch::default() };
    [
        Entry::CodeObject(CodeObject {
            id: load.id,
            agent: Some(AGENT),
            file: Some(code_object_file(kernel)),
            load_base: load.address,
            load_delta: load.address,
            load_size: load.size,
            ..CodeObject::default()
        }),
        Entry::Kernel(att_model::Kernel {
            id: kernel.id,
            code_object_id: load.id,
            symbol: format!("{}.kd", kernel.name),
            address: modelled.entry_address,
            sgprs: Some(kernel.sgprs),
            arch_vgprs: Some(kernel.arch_vgprs),
            accum_vgprs: Some(kernel.accum_vgprs),
            lds_bytes: Some(kernel.lds_bytes),
            scratch_bytes: Some(0),
            kernarg_bytes: Some(kernel.kernarg_bytes),
            matched: true,
            ..att_model::Kernel::default()
        }),
        Entry::Trace(Trace {
            agent: AGENT,
            launch,
            engine_mask: 1,
            capacity: BUFFER_BYTES,
            ..Trace::default()
        }),
        Entry::Engine(Engine {
            agent: AGENT,
            dispatch_id,
            file: trace_file(dispatch_id),
            bytes: modelled.trace.len() as u64,
            ..Engine::default()
        }),
    ]
}
