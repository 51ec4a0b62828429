//! A synthetic capture with any number of records, in the order of their ends.
//!
//! Each step of a training loop has a range with a text of its own, calls with a pointer of their own, and
//! kernels that overlap. Whatever a writer remembers of those grows with the run.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use att_capture::journal::{Entry, Header, VERSION};
use att_capture::layout::{JOURNAL, RECORDS};
use att_capture::records;
use att_model::service::{
    Argument, Call, CounterValue, LaunchCounters, MemoryCopy, ServiceRecord, TimedLaunch,
};
use att_model::{Kernel, Launch, Origin, Shape};

const START_NS: u64 = 1_000_000_000_000_000;
const PID: u32 = 100;
const GPU: u64 = 2;
const KERNELS: u64 = 200;
const RECORDS_IN_A_STEP: u64 = 10;

type Add<'a> = dyn FnMut(ServiceRecord<'_>) + 'a;

pub fn write(root: &Path, count: u64) {
    write_steps(root, count / RECORDS_IN_A_STEP, step);
}

/// Only launches, each after a gap. Of all records, a report remembers most of those.
pub fn write_launches(root: &Path, count: u64) {
    write_steps(root, count, |number, add| {
        let (start_ns, end_ns) = (Some(START_NS + number * 10_000), Some(START_NS + number * 10_000 + 3000));
        let launch = Launch { number: Some(number / KERNELS + 1), start_ns, end_ns, ..launch(number + 1) };
        add(ServiceRecord::Launch(TimedLaunch { launch, ..TimedLaunch::default() }));
    });
}

fn launch(dispatch_id: u64) -> Launch {
    let shape = Shape {
        kernel_id: dispatch_id % KERNELS + 1,
        agent: GPU,
        queue: 1,
        thread: Some(PID.into()),
        grid: Some([1 << 20, 1, 1]),
        workgroup: Some([256, 1, 1]),
        ..Shape::default()
    };
    Launch { dispatch_id, shape, ..Launch::default() }
}

fn write_steps(root: &Path, steps: u64, step: fn(u64, &mut Add<'_>)) {
    let folder = root.join(format!("node-{PID}"));
    fs::create_dir_all(&folder).expect("a scratch folder");
    fs::write(folder.join(JOURNAL), journal()).expect("room for the journal");
    let mut file = File::create_new(folder.join(RECORDS)).expect("a scratch file");
    let mut bytes = records::HEADER.to_vec();
    for number in 0..steps {
        step(number, &mut |record| records::append(&record, &mut bytes));
        if bytes.len() > 1 << 20 || number + 1 == steps {
            file.write_all(&bytes).expect("room for the records");
            bytes.clear();
        }
    }
}

fn journal() -> Vec<u8> {
    let (origin, records_origin) = (Origin::Synthetic, Origin::Synthetic);
    let (host, prefix) = ("node".into(), PID.to_string());
    let header =
        Header { version: VERSION, host, pid: PID, prefix, origin, records_origin, ..Header::default() };
    let mut text = Vec::new();
    Entry::Process(header).append_to(&mut text);
    for id in 1..=KERNELS {
        Entry::Kernel(Kernel { id, ..Kernel::named(&format!("_Z4gemmILi{id}EEvPfS0_i.kd")) })
            .append_to(&mut text);
    }
    text
}

fn step(number: u64, add: &mut Add<'_>) {
    let (start_ns, range, thread) = (START_NS + number * 10_000, number * 5 + 1, u64::from(PID));
    let pointer = format!("{:#x}", 0x7f00_0000_0000 + number * 256);
    let call = |function, position: u64| Call {
        domain: "HIP_RUNTIME_API_EXT",
        function,
        thread,
        correlation: range + position,
        parent: Some(range),
        start_ns: start_ns + position * 1000,
        end_ns: start_ns + position * 1000 + 500,
        arguments: vec![Argument { type_name: "void*", name: "data", value: &pointer }],
        ..Call::default()
    };
    for position in 1..=3 {
        add(ServiceRecord::Call(call("hipLaunchKernel", position)));
        let (dispatch_id, correlation, stream) = (number * 3 + position, Some(range + position), Some(1));
        let [start_ns, end_ns] = [600, 1700].map(|later| Some(start_ns + position * 1000 + later));
        let launch = Launch { start_ns, end_ns, ..launch(dispatch_id) };
        add(ServiceRecord::Launch(TimedLaunch { launch, correlation, stream, renamed: None }));
        if position == 1 {
            let values =
                (1..=4).map(|counter| CounterValue { counter, value: number as f64, place: None }).collect();
            add(ServiceRecord::Counters(LaunchCounters {
                launch,
                correlation,
                stream,
                values,
                renamed: None,
            }));
        }
    }
    add(ServiceRecord::Call(call("hipMemcpyAsync", 4)));
    add(ServiceRecord::Copy(MemoryCopy {
        direction: "MEMORY_COPY_HOST_TO_DEVICE",
        destination: Some(GPU),
        bytes: Some(4096),
        correlation: Some(range + 4),
        start_ns: start_ns + 5000,
        end_ns: start_ns + 6000,
        ..MemoryCopy::default()
    }));
    add(ServiceRecord::Call(Call {
        domain: "MARKER_CORE_RANGE_API",
        function: "roctxThreadRangeA",
        message: Some(&format!("step {number}")),
        thread,
        correlation: range,
        start_ns,
        end_ns: start_ns + 9000,
        ..Call::default()
    }));
}
