//! The flags that several commands share.

mod decode;
mod options;
mod run;
mod selection;

pub use decode::{DecodeFlags, WaveFlags, load_address};
pub use options::{OptionFlags, unsupported_flag};
pub use run::{RunFlags, Runner, stack_of, tool_environment};
pub use selection::Selection;
