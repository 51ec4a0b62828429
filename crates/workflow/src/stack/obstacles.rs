//! What is known to keep any process from loading the tool.

use att_model::{Code, Error};
use att_rocm::Access;

use super::Stack;
use crate::environment::registration_switch;

impl Stack {
    /// The likeliest of the known causes, for a run in which no process loaded the tool.
    pub fn obstacle(&self) -> Option<Error> {
        let cause = turned_off()
            .or_else(|| self.closed_device())
            .or_else(|| self.missing_sdk())
            .or_else(|| self.runtime_without_tools())
            .or_else(|| self.no_driver())?;
        Some(Error { message: format!("the tool was never loaded: {}", cause.message), ..cause })
    }

    /// ROCr reports to the SDK only at the end of a successful start.
    fn closed_device(&self) -> Option<Error> {
        if self.driver.wsl || !self.driver.loaded && self.driver.device.access == Access::Missing {
            return None;
        }
        let can_open_one = self.gpus.iter().any(|gpu| gpu.runtime_index.is_some());
        self.driver.device.problem().or_else(|| self.gpus.first().filter(|_| !can_open_one)?.device.problem())
    }

    fn runtime_without_tools(&self) -> Option<Error> {
        let rocm = self.rocm.as_ref()?;
        let whose =
            if rocm.is_certain { "the application's runtime" } else { "the first runtime that was found" };
        let message = format!(
            "{whose}, {}, was built without rocprofiler-register, and such a build loads no tools",
            rocm.runtime_without_tools()?.display()
        );
        Some(
            Code::ToolNotLoaded
                .error(message)
                .hint("run it on AMD's packages or wheels of ROCm 7.0 or later"),
        )
    }

    fn no_driver(&self) -> Option<Error> {
        let problem = self.driver.device.problem().filter(|_| !self.driver.wsl)?;
        let message =
            format!("{} and amdgpu is not loaded, so no process started HIP or HSA", problem.message);
        let hint = format!("run on a machine with an AMD GPU and its driver; {}", problem.hint?);
        Some(Code::ToolNotLoaded.error(message).hint(hint))
    }
}

fn turned_off() -> Option<Error> {
    let switch = registration_switch()?;
    let name = switch.split('=').next().unwrap_or_default();
    Some(Code::ToolNotLoaded.error(format!("{switch} turns registration off")).hint(format!("unset {name}")))
}
