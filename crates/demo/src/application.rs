//! The application's host side, as the records of its calls, ranges, copies, launches and counters.

use att_model::service::{Call, CounterValue, LaunchCounters, MemoryCopy, ServiceRecord, TimedLaunch};
use att_model::{Launch, Shape};

use crate::counters;
use crate::journal::{self, AGENT, CLOCK_MHZ, THREAD};
use crate::kernels::{ADD, Kernel, SCALE};

const STEPS: u64 = 10;
/// In each step, with a wait after every one.
const SCALINGS: u64 = 8;
const STREAM: u64 = 1;

// Plausible, not measured.
const START_NS: u64 = 1_000_000_000;
const LAUNCH_CALL_NS: u64 = 4000;
/// From a call's end to the start of its work, and from the end of work to the return of a wait.
const SIGNAL_NS: u64 = 1500;
const BETWEEN_CALLS_NS: u64 = 200;
const COPY_BYTES_PER_NS: u64 = 50;
const INPUT_BYTES: u64 = 1 << 20;

struct Host {
    now: u64,
    gpu_free_at: u64,
    correlation: u64,
    /// That of the innermost range.
    range: Option<u64>,
    /// Of each kernel so far, by its id.
    launches: [u64; 4],
    records: Vec<ServiceRecord<'static>>,
}

/// Runs the application with that GEMM.
pub fn run(gemm: &Kernel) -> Vec<ServiceRecord<'static>> {
    let mut host = Host {
        now: START_NS,
        gpu_free_at: 0,
        correlation: 0,
        range: None,
        launches: [0; 4],
        records: Vec::new(),
    };
    host.copy_to_gpu(INPUT_BYTES);
    for _ in 0..STEPS {
        host.in_range("step", &|host| {
            host.in_range("layer", &|host| {
                [gemm, &ADD, &ADD].into_iter().for_each(|kernel| host.launch(kernel));
                host.synchronize();
            });
            // The needless waits leave the GPU idle between these short kernels.
            host.in_range("rescale", &|host| {
                for _ in 0..SCALINGS {
                    host.launch(&SCALE);
                    host.synchronize();
                }
            });
        });
    }
    host.records
}

/// A launch's time. The first two are cold, and the others scatter by up to 0.4%.
fn duration_ns(kernel: &Kernel, number: u64) -> u64 {
    let thousandths = match number {
        1 => 1300,
        2 => 1080,
        _ => 996 + number * 7 % 9,
    };
    kernel.modelled().totals.cycles * thousandths / CLOCK_MHZ
}

impl Host {
    fn begin_call(&mut self) -> Call<'static> {
        self.correlation += 1;
        self.now += BETWEEN_CALLS_NS;
        Call {
            thread: THREAD,
            correlation: self.correlation,
            parent: self.range,
            start_ns: self.now,
            ..Call::default()
        }
    }

    fn end_call(&mut self, call: Call<'static>, function: &'static str, end_ns: u64) {
        self.now = end_ns;
        self.records.push(ServiceRecord::Call(Call {
            domain: "HIP_RUNTIME_API_EXT",
            function,
            end_ns,
            ..call
        }));
    }

    fn in_range(&mut self, name: &'static str, body: &dyn Fn(&mut Self)) {
        let call = self.begin_call();
        self.range = Some(call.correlation);
        body(self);
        self.range = call.parent;
        self.now += BETWEEN_CALLS_NS;
        self.records.push(ServiceRecord::Call(Call {
            domain: "MARKER_CORE_RANGE_API",
            function: "roctxThreadRangeA",
            message: Some(name),
            end_ns: self.now,
            ..call
        }));
    }

    fn launch(&mut self, kernel: &Kernel) {
        let call = self.begin_call();
        let correlation = Some(call.correlation);
        self.end_call(call, "hipLaunchKernel", self.now + LAUNCH_CALL_NS);

        self.launches[kernel.id as usize] += 1;
        let number = self.launches[kernel.id as usize];
        let start_ns = self.gpu_free_at.max(self.now + SIGNAL_NS);
        self.gpu_free_at = start_ns + duration_ns(kernel, number);
        let launch = Launch {
            dispatch_id: self.launches.iter().sum(),
            number: Some(number),
            shape: Shape { queue: 1, thread: Some(THREAD), ..journal::shape(kernel) },
            start_ns: Some(start_ns),
            end_ns: Some(self.gpu_free_at),
        };
        let sums = (1..).zip(counters::of(kernel));
        let values = sums
            .map(|(counter, (_, sum))| CounterValue { counter, value: sum as f64, place: None })
            .collect();
        self.records.extend([
            ServiceRecord::Launch(TimedLaunch { launch, correlation, stream: Some(STREAM), renamed: None }),
            ServiceRecord::Counters(LaunchCounters {
                launch,
                correlation,
                stream: Some(STREAM),
                values,
                renamed: None,
            }),
        ]);
    }

    fn synchronize(&mut self) {
        let call = self.begin_call();
        self.end_call(call, "hipDeviceSynchronize", self.now.max(self.gpu_free_at) + SIGNAL_NS);
    }

    fn copy_to_gpu(&mut self, bytes: u64) {
        let call = self.begin_call();
        let start_ns = self.now + SIGNAL_NS;
        let end_ns = start_ns + bytes / COPY_BYTES_PER_NS;
        self.records.push(ServiceRecord::Copy(MemoryCopy {
            direction: "MEMORY_COPY_HOST_TO_DEVICE",
            destination: Some(AGENT),
            bytes: Some(bytes),
            thread: Some(THREAD),
            correlation: Some(call.correlation),
            stream: Some(STREAM),
            start_ns,
            end_ns,
            ..MemoryCopy::default()
        }));
        self.end_call(call, "hipMemcpy", end_ns + SIGNAL_NS);
    }
}
