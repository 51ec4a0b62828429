//! The launches that counters, SPM and PC sampling cover, and waiting for their data.

use std::time::Duration;

use att_model::Launch;

use crate::gpus::SdkGpu;
use crate::kernels::KernelState;
use crate::recorder::Recorder;

impl Recorder {
    /// Whether the filters choose this launch for them. `gpu` is its own, if that is chosen.
    pub fn measure(
        &'static self,
        gpu: Option<&'static SdkGpu>,
        kernel: &KernelState,
        launch: &Launch,
    ) -> bool {
        let Some(measuring) = &self.measuring else { return false };
        let Some(gpu) = gpu.filter(|_| measuring.covers(kernel, launch)) else {
            // A sample with dispatch id 0 is of an unknown launch, which may now be this one.
            [0, launch.dispatch_id].into_iter().for_each(|id| measuring.passed_over.insert(id));
            return false;
        };
        if let Some(device) = measuring.devices.get(&gpu.agent.spec.handle) {
            self.launch_on_device(gpu, device);
        }
        true
    }

    /// Waits until the counters of the launches so far have arrived.
    pub fn await_counters(&self, patience: Duration) -> bool {
        self.measuring.as_ref().is_none_or(|measuring| measuring.awaited.wait(patience))
    }

    /// Lets the kernels in flight end under the services, and saves their data. The runtime is about to end.
    pub fn finish_measuring(&self, patience: Duration) {
        if self.measuring.is_some() {
            if self.await_launches(patience) {
                self.await_counters(patience);
            }
            self.stop_device_counters();
            self.flush_records();
        }
    }
}
