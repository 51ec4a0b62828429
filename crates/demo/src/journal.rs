//! What the tool would have written down, had a GPU run the kernel.

use att_capture::journal::{Agent, Engine, Entry, Header, Settings, Trace, VERSION};
use att_capture::layout::{CodeObjectFile, TraceFile};
use att_model::{CodeObject, CodeObjectLoad, Gpu, Kernel, Launch, Origin, Shape, TraceSettings};
use att_sqtt::encode;

/// The kernel's name, which labels the trace even in programs that know nothing of its origin.
pub const KERNEL: &str = "synthetic_gemm";

pub const TARGET_CU: u8 = 1;
pub const LOAD: CodeObjectLoad = CodeObjectLoad { id: 1, address: 0x7f00_0000_0000, size: 0x5000 };

const GFX_TARGET: &str = "gfx942";
const AGENT: u64 = 1;
const PID: u32 = 1;
const DISPATCH: u64 = 1;
const BUFFER_BYTES: u64 = 96 << 20;

// From the code objects' metadata, as allocated. Both versions use the same.
const ARCH_VGPRS: u32 = 56;
const ACCUM_VGPRS: u32 = 32;
const SGPRS: u32 = 32;
const LDS_BYTES: u32 = 27_648;
const WORKGROUP: [u32; 3] = [256, 1, 1];
/// 32 by 76 tiles of C: eight for each of the 304 CUs.
const GRID: [u32; 3] = [32 * 256, 76, 1];

pub fn trace_file() -> String {
    TraceFile { prefix: PID.to_string(), agent: AGENT, dispatch_id: DISPATCH, shader_engine: 0 }.name()
}

pub fn code_object_file() -> String {
    CodeObjectFile { prefix: PID.to_string(), gfx_target: GFX_TARGET.into(), id: LOAD.id }.name()
}

/// The launch of the kernel whose first instruction has that ELF address.
pub fn launch(entry: u64) -> encode::Launch {
    encode::Launch {
        entry_address: LOAD.address + entry,
        workgroup: WORKGROUP,
        vgprs: ARCH_VGPRS + ACCUM_VGPRS,
        sgprs: SGPRS,
        user_sgprs: 2,
        lds_bytes: LDS_BYTES,
        packet_address: 0,
    }
}

/// The journal's text.
pub fn text(entry_address: u64, trace_bytes: u64) -> Vec<u8> {
    let header = Header {
        version: VERSION,
        host: "synthetic".into(),
        pid: PID,
        origin: Origin::Synthetic,
        ..Header::default()
    };
    let trace = TraceSettings {
        target_cu: TARGET_CU.into(),
        shader_engine_mask: 1,
        simd_select: 0xF,
        buffer_size: BUFFER_BYTES,
        ..TraceSettings::default()
    };
    let code_object = CodeObject {
        id: LOAD.id,
        agent: Some(AGENT),
        file: Some(code_object_file()),
        load_base: LOAD.address,
        load_delta: LOAD.address,
        load_size: LOAD.size,
        ..CodeObject::default()
    };
    let shape = Shape {
        kernel_id: 1,
        agent: AGENT,
        grid: Some(GRID),
        workgroup: Some(WORKGROUP),
        lds_bytes: Some(LDS_BYTES),
        scratch_bytes: Some(0),
        ..Shape::default()
    };
    let launch = Launch { dispatch_id: DISPATCH, number: Some(1), shape, ..Launch::default() };
    let engine = Engine {
        agent: AGENT,
        dispatch_id: DISPATCH,
        file: trace_file(),
        bytes: trace_bytes,
        ..Engine::default()
    };
    let mut text = Vec::new();
    for entry in [
        Entry::Process(header),
        Entry::Settings(Settings { trace, ..Settings::default() }),
        Entry::Agent(agent()),
        Entry::CodeObject(code_object),
        Entry::Kernel(kernel(entry_address)),
        Entry::Trace(Trace {
            agent: AGENT,
            launch,
            engine_mask: 1,
            capacity: BUFFER_BYTES,
            ..Trace::default()
        }),
        Entry::Engine(engine),
        Entry::End(0),
    ] {
        entry.append_to(&mut text);
    }
    text
}

fn agent() -> Agent {
    let spec = Gpu {
        handle: AGENT,
        index: Some(0),
        node_id: Some(0),
        gfx_target: Some(GFX_TARGET.into()),
        name: Some("synthetic GPU".into()),
        shader_engines: Some(32),
        compute_units: Some(304),
        memory_bytes: None,
    };
    Agent { spec, visible: true, selected: true, engine_mask: 1 }
}

fn kernel(address: u64) -> Kernel {
    Kernel {
        id: 1,
        code_object_id: LOAD.id,
        symbol: format!("{KERNEL}.kd"),
        address,
        sgprs: Some(SGPRS),
        arch_vgprs: Some(ARCH_VGPRS),
        accum_vgprs: Some(ACCUM_VGPRS),
        lds_bytes: Some(LDS_BYTES),
        scratch_bytes: Some(0),
        kernarg_bytes: Some(24),
        matched: true,
        ..Kernel::default()
    }
}
