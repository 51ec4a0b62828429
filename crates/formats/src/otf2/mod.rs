//! Writes OTF2 archives: groups of locations, each with spans as Enter and Leave events.
//!
//! An archive is the anchor `NAME.otf2`, the definitions `NAME.def`, and a folder `NAME` with two files for each
//! location. The layout is that of OTF2 3.0.

mod chunks;
mod definitions;
mod writer;

pub use definitions::{GroupId, Role};
pub use writer::{Row, Writer, companions};
