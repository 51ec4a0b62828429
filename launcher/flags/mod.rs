//! The flags that several commands share.

mod decode;
mod options;
mod run;
mod selection;

pub use decode::{DecodeFlags, WaveFlags, load_address};
pub use options::{OptionFlags, unsupported_flag};
pub use run::RunFlags;
pub use selection::SelectionFlags;
