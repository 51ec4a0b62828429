//! Reading a whole GPU's counters at intervals, from its first chosen launch until the application ends.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use att_model::service::{DeviceCounters, ServiceRecord};
use att_model::{Result, lock};
use att_sys::sdk::*;

use crate::gpus::SdkGpu;
use crate::host;
use crate::measuring::{Device, Reading};
use crate::recorder::Recorder;
use crate::records::Batch;
use crate::setup::needed;

impl Recorder {
    /// Runs on the launching thread, before the kernel is on the GPU. The SDK refuses a start before the
    /// runtime is up.
    pub fn launch_on_device(&'static self, gpu: &'static SdkGpu, device: &'static Device) {
        device.has_launch.store(true, Relaxed);
        if device.has_started.load(Relaxed) || device.has_started.swap(true, Relaxed) {
            return;
        }
        let Some(context) = gpu.counters.device_context else { return };
        let mut last = lock(&device.last);
        match self.tool.setup.start_context(context) {
            Ok(()) => *last = Some(Reading { time_ns: host::now_ns(), totals: Default::default() }),
            Err(problem) => return self.store.problem(problem),
        }
        self.spawn("att-counters", move || {
            loop {
                thread::sleep(self.options.device_counter_interval);
                if self.has_ended() || !self.read_device(gpu, device) {
                    break;
                }
            }
        });
    }

    /// Takes the last readings. No thread may read once the SDK or the runtime begins to end.
    pub fn stop_device_counters(&self) {
        for (&handle, device) in self.measuring.iter().flat_map(|measuring| &measuring.devices) {
            let Some(gpu) = self.tool.setup.gpu(handle) else { continue };
            device.has_started.store(true, Relaxed);
            self.read_device(gpu, device);
            if let Some((_, context)) = lock(&device.last).take().zip(gpu.counters.device_context) {
                // Another tool may have stopped it.
                let _ = self.tool.setup.stop_context(context);
            }
        }
    }

    /// Records what has been counted since the last reading. Returns whether there can be another.
    fn read_device(&self, gpu: &SdkGpu, device: &Device) -> bool {
        let mut last = lock(&device.last);
        let Some((last, context)) = last.as_mut().zip(gpu.counters.device_context) else { return false };
        let is_wanted = device.has_launch.swap(false, Relaxed) || !self.gate.is_paused();
        let totals = match self.sample(context, last.totals.len()) {
            Ok(Some(totals)) => totals,
            Ok(None) => return false,
            Err(problem) => {
                self.store.problem(problem);
                return false;
            }
        };
        let (start_ns, end_ns) = (last.time_ns, host::now_ns());
        last.time_ns = end_ns;
        let mut values = Vec::with_capacity(totals.len());
        for total in totals {
            let before = last.totals.insert(total.id, total.counter_value).unwrap_or(0.0);
            // Another profiler may have reset the hardware's counter.
            let count =
                if total.counter_value < before { total.counter_value } else { total.counter_value - before };
            values.extend(gpu.counters.value(&self.tool.setup.sdk, total.id, count));
        }
        if is_wanted {
            let counters = DeviceCounters { agent: gpu.agent.spec.handle, start_ns, end_ns, values };
            Batch::new(&self.store).push(&ServiceRecord::DeviceCounters(counters));
        }
        true
    }

    /// The counts since the start, or `None` if the SDK has stopped the context, as it does at a detach.
    fn sample(
        &self,
        context: rocprofiler_context_id_t,
        expected: usize,
    ) -> Result<Option<Vec<rocprofiler_counter_record_t>>> {
        let sample = needed(self.tool.setup.sdk.sample_device_counting_service, "device counters")?;
        let mut records = vec![rocprofiler_counter_record_t::default(); expected.max(1024)];
        loop {
            let mut count = records.len();
            // SAFETY: there is room for `count` records.
            let status = unsafe {
                sample(
                    context,
                    Default::default(),
                    ROCPROFILER_COUNTER_FLAG_NONE,
                    records.as_mut_ptr(),
                    &mut count,
                )
            };
            match status {
                ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES if count > records.len() => {
                    records.resize(count, Default::default());
                }
                ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED | ROCPROFILER_STATUS_ERROR_FINALIZED => {
                    return Ok(None);
                }
                _ => {
                    records.truncate(count);
                    return self.tool.setup.check("to read a GPU's counters", status).map(|()| Some(records));
                }
            }
        }
    }
}
