//! A synthetic process with a record of every kind, in the order of their ends.

use att_model::service::ServiceRecord as Record;
use att_model::service::*;
use att_model::{AgentProperties, CounterInfo, Kernel, Launch, Origin, Process, Property, Shape};

/// Text that breaks a row of rocprofv3's CSV.
pub const RANGE: &str = "step \"1\", é";
pub const KERNEL: &str = "void gemm<float>(float*, int)";
pub const CPU: u64 = 40;
pub const GPU: u64 = 41;

fn agent(handle: u64, kind: u64, node: u64, logical_node: u64) -> AgentProperties {
    let values = [("type", kind), ("node_id", node), ("logical_node_id", logical_node)];
    AgentProperties { handle, values: values.map(|(name, it)| (name.into(), Property::Number(it))).into() }
}

pub fn launch(dispatch_id: u64, start_ns: u64, end_ns: u64) -> Launch {
    let shape = Shape {
        kernel_id: 7,
        agent: GPU,
        queue: 1,
        thread: Some(100),
        grid: Some([1 << 20, 1 << 13, 1]),
        workgroup: Some([256, 1, 1]),
        lds_bytes: Some(4096),
        scratch_bytes: Some(0),
    };
    Launch { dispatch_id, number: None, shape, start_ns: Some(start_ns), end_ns: Some(end_ns) }
}

pub fn call(domain: &'static str, function: &'static str, correlation: u64, time: [u64; 2]) -> Call<'static> {
    Call { domain, function, thread: 100, correlation, start_ns: time[0], end_ns: time[1], ..Call::default() }
}

fn marker(function: &'static str, text: &'static str, correlation: u64, time: [u64; 2]) -> Record<'static> {
    Record::Call(Call { message: Some(text), ..call("MARKER_CORE_RANGE_API", function, correlation, time) })
}

fn count(xcc: u16, value: f64) -> CounterValue {
    CounterValue { counter: 3, value, place: Some([xcc, 0, 0, 0, 0, 0]) }
}

fn process() -> Process {
    let kernel = Kernel {
        id: 7,
        code_object_id: 1,
        lds_bytes: Some(100),
        arch_vgprs: Some(8),
        ..Kernel::named("_Z4gemmIfEvPT_i.kd")
    };
    Process {
        host: Some("node".into()),
        pid: 100,
        command: "./train --token hunter2".into(),
        agents: vec![agent(CPU, 1, 0, 0), agent(GPU, 2, 5, 1)],
        kernels: [(7, kernel)].into(),
        counters: [(3, CounterInfo { id: 3, name: "SQ_WAVES".into(), ..CounterInfo::default() })].into(),
        ..Process::default()
    }
}

/// One graph launch causes two kernels, which overlap. The range `late` outlasts the one that it begins in.
pub fn records() -> MemoryRecords {
    let (correlation, stream) = (Some(2), Some(4));
    let arguments = vec![Argument { type_name: "hipStream_t", name: "stream", value: "0x4" }];
    let timed = |launch, renamed| Record::Launch(TimedLaunch { launch, correlation, stream, renamed });
    let allocation = |operation, agent, bytes, start_ns| {
        let (address, end_ns) = (0xffff_8000_0000_1000, start_ns + 5);
        Record::Allocation(Allocation {
            operation,
            agent,
            address,
            bytes,
            start_ns,
            end_ns,
            ..Allocation::default()
        })
    };
    let state =
        SampleState { instruction_type: 15, stall_reason: 3, resident_waves: 12, ..SampleState::default() };
    let sample = PcSample {
        time_ns: 1210,
        dispatch_id: 1,
        pc: Some((1, 64)),
        exec_mask: u64::MAX,
        ..PcSample::default()
    };
    let records = vec![
        allocation("MEMORY_ALLOCATION_ALLOCATE", Some(GPU), 1024, 900),
        Record::Call(call("HSA_CORE_API", "hsa_signal_store_screlease", 3, [1000, 1020])),
        Record::Call(Call {
            parent: Some(1),
            arguments,
            ..call("HIP_RUNTIME_API_EXT", "hipGraphLaunch", 2, [1000, 1100])
        }),
        marker("roctxMarkA", "=mark", 4, [1150, 1150]),
        Record::Scratch(ScratchUse {
            operation: "SCRATCH_MEMORY_ALLOC",
            agent: GPU,
            queue: 1,
            flags: 1,
            bytes: Some(512),
            start_ns: 1160,
            end_ns: 1170,
            ..ScratchUse::default()
        }),
        Record::Counters(LaunchCounters {
            launch: launch(1, 1200, 1300),
            correlation,
            stream,
            values: vec![count(0, 10.0), count(1, 22.0)],
            renamed: None,
        }),
        timed(launch(1, 1200, 1300), None),
        timed(launch(2, 1250, 1450), Some(RANGE)),
        Record::Copy(MemoryCopy {
            direction: "MEMORY_COPY_HOST_TO_DEVICE",
            source: Some(CPU),
            destination: Some(GPU),
            bytes: Some(64),
            stream,
            start_ns: 1460,
            end_ns: 1480,
            ..MemoryCopy::default()
        }),
        marker("roctxThreadRangeA", RANGE, 1, [1000, 1500]),
        marker("roctxProcessRangeA", "late", 5, [1400, 1600]),
        allocation("MEMORY_ALLOCATION_FREE", None, 0, 1700),
        Record::Sample(PcSample {
            instruction: Some("s_waitcnt vmcnt(0)"),
            state: Some(state),
            ..sample.clone()
        }),
        Record::Sample(PcSample { dispatch_id: 2, ..sample }),
        Record::InvalidSamples(3),
        Record::Spm(SpmSamples {
            launch: launch(1, 1200, 1300),
            values: vec![(77, count(1, 0.5))],
            ..SpmSamples::default()
        }),
        Record::DeviceCounters(DeviceCounters {
            agent: GPU,
            start_ns: 1000,
            end_ns: 2000,
            values: vec![count(0, 9.0)],
        }),
    ];
    MemoryRecords { process: process(), origin: Origin::Synthetic, records }
}
