//! Records as timelines: for Perfetto, and as OTF2.
//!
//! Records are stored as they end, but spans nest only if they come by their starts. So they are sorted first.

mod bars;
mod levels;
pub mod otf2;
pub mod perfetto;
mod sorter;
