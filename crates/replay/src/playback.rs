//! Playing a recorded run: its launches, and then its calls, ranges and memory operations.

use att_replay_plan::{Occasion, RecordedEvent};
use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::buffered::Takers;
use crate::capture::c_string;
use crate::kinds::Operation;
use crate::state::state;
use crate::tracing::emit;
use crate::{calls, memory, queue, recorded, status};

pub fn play() -> Result<(), String> {
    let run = recorded::run().ok_or("the capture is a thread trace, which has no recorded run to play")?;
    for launch in &run.launches {
        on_its_stream(&launch.occasion, || queue::launch_recorded(launch, MACHINE.hip_gpu(launch.gpu)));
    }
    // Those of kinds that the SDK lacks are not played.
    let operations: Vec<_> = run.operations.iter().map(|(kind, name)| Operation::find(kind, name)).collect();
    for (occasion, what) in &run.events {
        let (event, times) = (recorded::event(occasion), recorded::times(occasion));
        match *what {
            RecordedEvent::Marker(operation, ref text) => marker(occasion, operation, text),
            RecordedEvent::Call(index) => {
                let Some(operation) = operations[index] else { continue };
                calls::report(&Takers::of(operation), operation, event, times, &[]);
            }
            RecordedEvent::Memory(index, work) => {
                let Some(operation) = operations[index] else { continue };
                on_its_stream(occasion, || {
                    memory::report(&Takers::of(operation), operation, event, times, work)
                });
            }
        }
    }
    Ok(())
}

fn on_its_stream(occasion: &Occasion, body: impl FnOnce()) {
    match occasion.stream {
        Some(stream) => calls::on_stream(stream, body),
        None => body(),
    }
}

/// A tool times a range itself, so the SDK's clock shows the recorded times meanwhile.
fn marker(occasion: &Occasion, operation: i32, text: &str) {
    let mut listeners = state().contexts.listeners(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API);
    let (text, (start, end)) = (c_string(text), recorded::times(occasion));
    let size = size_of::<rocprofiler_callback_tracing_marker_api_data_t>() as u64;
    let mut payload =
        rocprofiler_callback_tracing_marker_api_data_t { size, args: [text.as_ptr() as u64, 0], retval: 0 };
    for (phase, time) in [(ROCPROFILER_CALLBACK_PHASE_ENTER, start), (ROCPROFILER_CALLBACK_PHASE_EXIT, end)] {
        status::with_clock_at(time, || {
            emit(&mut listeners, recorded::event(occasion), operation, phase, &mut payload)
        });
    }
}
