//! Bindings and run-time loading for rocprofiler-sdk, the trace decoder, comgr and LLVM.
//!
//! Nothing is linked. Each module has the C types and constants of one library, made by bindgen
//! from a header in `abi/`, and a table of its functions, resolved when the library is opened.

pub mod comgr;
pub mod decoder;
pub mod llvm;
mod loading;
pub mod sdk;
mod thread;

pub use loading::{LoadError, library_containing, text};
pub use thread::thread_id;
