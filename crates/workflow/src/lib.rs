//! Around a capture: passes, running the application, retry, trigger, probe and diagnoses.

pub mod application;
pub mod attach;
pub mod collect;
pub mod command_line;
pub mod console;
mod decoding;
pub mod diagnose;
mod environment;
mod gpu_choice;
mod in_place;
pub mod injection;
pub mod input_file;
pub mod kernels;
pub mod list;
pub mod manifest;
mod passes;
pub mod probe;
pub mod processes;
pub mod question;
pub mod results;
pub mod root;
pub mod runner;
pub mod spelling;
pub mod stack;
mod timing;
pub mod trigger;
