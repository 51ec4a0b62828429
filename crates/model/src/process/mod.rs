//! A process, and all that it loaded and launched.
//!
//! `None` always means unknown. Times are nanoseconds of the SDK's clock, `CLOCK_BOOTTIME`.

mod code_object;
mod counter;
mod gpu;
mod host_function;
mod kernel;
mod launch;

use std::collections::BTreeMap;

pub use code_object::{CodeObject, CodeObjectLoad};
pub use counter::CounterInfo;
pub use gpu::{AgentProperties, Gpu, Property};
pub use host_function::HostFunction;
pub use kernel::{Kernel, KernelResources};
pub use launch::{Launch, Shape, work_items};

/// One process of a run. It has no place for the environment, which may hold secrets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Process {
    /// The machine.
    pub host: Option<String>,
    /// The process id.
    pub pid: u32,
    /// Its parent's.
    pub parent_pid: Option<u32>,
    /// Its rank in an MPI, Slurm or `torchrun` job.
    pub rank: Option<u32>,
    /// Its command line, quoted for a shell.
    pub command: String,
    /// When it started.
    pub start_ns: Option<u64>,
    /// When it ended.
    pub end_ns: Option<u64>,
    /// The machine's GPUs.
    pub gpus: Vec<Gpu>,
    /// All that the SDK says of the machine's agents, where that was recorded.
    pub agents: Vec<AgentProperties>,
    /// Its code objects by id.
    pub code_objects: BTreeMap<u64, CodeObject>,
    /// Their kernels by id.
    pub kernels: BTreeMap<u64, Kernel>,
    /// The kernels' host functions, where they were recorded. One recurs for each GPU that loads its kernel.
    pub host_functions: Vec<HostFunction>,
    /// The counters that it collected, by id.
    pub counters: BTreeMap<u64, CounterInfo>,
    /// Its launches by ascending dispatch id, where they were recorded and have been read.
    pub launches: Vec<Launch>,
}

impl Process {
    /// The GPU with that handle.
    pub fn gpu(&self, handle: u64) -> Option<&Gpu> {
        self.gpus.iter().find(|gpu| gpu.handle == handle)
    }

    /// The launch with that dispatch id.
    pub fn launch(&self, dispatch_id: u64) -> Option<&Launch> {
        let found = self.launches.binary_search_by_key(&dispatch_id, |launch| launch.dispatch_id);
        found.ok().map(|index| &self.launches[index])
    }

    /// The kernel that a launch ran, unless the SDK did not know it.
    pub fn kernel_of(&self, launch: &Launch) -> Option<&Kernel> {
        self.kernels.get(&launch.shape.kernel_id).filter(|kernel| kernel.id != 0)
    }

    /// The kernels that it launched.
    pub fn launched_kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.kernels.values().filter(|kernel| kernel.launches > 0)
    }
}
