//! What this machine has: ROCm installations, GPUs and who uses them.

mod allocation;
mod command;
mod driver;
mod elf;
mod gpu;
mod idle;
mod installation;
mod sysfs;

pub use allocation::{Allocation, GpuChoice, visible_gpus};
pub use driver::{Access, DeviceNode, Driver};
pub use gpu::{Holder, LocalGpu, Support};
pub use idle::{busy_warning, idle_gpu};
pub use installation::Installation;
pub use sysfs::{ROOT_VARIABLE, System};
