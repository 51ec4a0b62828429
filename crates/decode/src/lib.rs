//! Finds raw captures and decodes them to waves and bundles.
//!
//! [`RawCapture::find`] lists what lies under a path. [`decode`] writes its bundles; [`sources`]
//! streams its waves to an analysis instead.

mod bundles;
mod collector;
mod decoder;
mod dispatch;
mod engine;
mod health;
mod kept;
mod kernel;
mod listing;
mod nearby_bundles;
mod needed_code;
mod needed_text;
mod options;
mod originals;
mod placement;
mod raw;
mod sampled_code;
mod source_files;
mod stream;

pub use bundles::{Decoded, DecodedDispatch, HotRow, Reader, decode, decode_for};
pub use decoder::{
    Decoder, DecoderLibrary, Failure, Isolation, NoCode, Outcome, decoder_places, find_decoder,
};
pub use needed_text::keep_text;
pub use options::{DecodeOptions, Existing, Progress, WaveFiles};
pub use originals::Originals;
pub use raw::{RawCapture, RawDispatch, RawProcess, RawTrace};
pub use sampled_code::{SampledCode, sampled_pc, saved_code};
pub use source_files::{CopiedSource, source_in_folders};
pub use stream::{RawSource, sources};

/// By this variable the tool library tells the `decode` that it starts of [`RawCapture::taken_here`].
pub const TAKEN_HERE_VARIABLE: &str = "ATT_LAUNCH_TAKEN_HERE";
