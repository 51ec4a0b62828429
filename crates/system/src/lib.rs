//! What this machine has: ROCm installations, GPUs and who uses them.

mod driver;
mod gpu;
mod idle;
pub mod rocm;
mod sysfs;

pub use driver::{Access, DeviceNode, Driver};
pub use gpu::{Gpu, Holder, Support};
pub use idle::{busy_warning, idle_gpu, visible_gpus};
pub use sysfs::{ROOT_VARIABLE, System};
