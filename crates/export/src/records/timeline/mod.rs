//! Records as timelines: for Perfetto, as OTF2, and as the items that the HTML page takes.
//!
//! Records are stored as they end, but spans nest only if they come by their starts. So they are sorted first.

mod bars;
mod levels;
pub(super) mod otf2;
pub(super) mod perfetto;
mod sorter;

pub use super::subject::{Subject, span, sums};
pub use bars::{Bar, Item, Place, each};
pub use levels::{Levels, Quantity};
