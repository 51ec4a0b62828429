//! The flags that several commands share.

mod attach;
mod decode;
mod options;
mod run;
mod selection;

pub use attach::AttachFlags;
pub use decode::{DecodeFlags, WaveFlags, load_address};
pub use options::OptionFlags;
pub use run::RunFlags;
pub use selection::SelectionFlags;
