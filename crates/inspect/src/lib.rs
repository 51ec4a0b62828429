//! Reads and validates viewer bundles, and measures loop iterations in them.

pub mod codes;
mod contents;
#[doc(hidden)]
pub mod fuzzing;
mod json;
mod raw_note;
mod read;
mod validate;
pub mod window;

pub use contents::{Contents, Role, bundle_name, is_decoded, stats_path};
pub use raw_note::RawNote;
pub use read::Bundle;
pub use read::index::{WaveFile, counter_names};
pub use validate::{
    Checks, Counts, DispatchVerdict, EngineVerdict, Examined, Finding, Level, Progress, RawDepth,
    RawExaminer, UiDirectory, Validation, Verdict, validate, validate_with,
};
