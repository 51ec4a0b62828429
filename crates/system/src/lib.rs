//! What this machine has: ROCm installations, GPUs and who uses them.

pub mod rocm;
