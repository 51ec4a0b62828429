//! Writes Perfetto traces: a tree of tracks with spans, flows between spans, and sampled counters.

mod messages;
mod writer;

pub use writer::{Row, TrackId, Writer};
