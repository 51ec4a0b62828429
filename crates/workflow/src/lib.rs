//! Around a capture: input files, the root, running the application, diagnoses and the manifest.

pub mod application;
pub mod command_line;
pub mod database;
pub mod diagnose;
pub mod environment;
pub mod input_file;
pub mod kernels;
pub mod manifest;
pub mod processes;
pub mod root;
pub mod stack;
mod timing;
