//! What a timeline is made of, whichever program will show it.

use std::ops::Range;

pub use att_formats::rocpd::Value;
use att_model::{Result, SourceFrame};

use crate::heading::Heading;

/// What the files say of their time axis. True times would round one-cycle instructions to nothing.
pub const TIME_UNIT: &str = "1 ns = 1 shader cycle";

/// A shader engine, or one of its CUs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub shader_engine: u32,
    pub cu: Option<u8>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "SE {}", self.shader_engine)?;
        self.cu.iter().try_for_each(|cu| write!(out, " CU {cu}"))
    }
}

/// A wave slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    pub place: Place,
    pub simd: u8,
    pub slot: u8,
}

impl Slot {
    /// Its name within its CU.
    pub fn name(self) -> String {
        format!("SIMD {} slot {}", self.simd, self.slot)
    }
}

/// One of the rows of a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Row {
    Waves,
    /// The loops that lie this deep in their nest.
    Iterations(u32),
    States,
    Instructions,
}

/// A span of time on a row. Its times are above 0 and in order.
#[derive(Debug, Clone, Default)]
pub struct Bar<'a> {
    pub time: Range<i64>,
    pub name: &'a str,
    /// `rocpd summary` makes one table of all that share the part before the first `_`.
    pub category: &'a str,
    pub details: &'a [(&'a str, Value<'a>)],
    pub source: Option<SourceFrame<'a>>,
    /// The ids of arrows that leave it.
    pub arrows_out: &'a [u64],
    /// The ids of arrows that end at it.
    pub arrows_in: &'a [u64],
}

/// A timeline format. Each dispatch is opened, filled and closed in turn.
pub trait Tracks {
    fn open(&mut self, heading: &Heading) -> Result<()>;

    /// Adds a bar. A wave's own bar comes before those within it.
    fn bar(&mut self, slot: Slot, row: Row, bar: &Bar<'_>) -> Result<()>;

    /// Adds a whole counter: times, each with the value from then on.
    fn counter(&mut self, place: Place, name: &str, unit: &str, points: &[(i64, f64)]) -> Result<()>;

    /// `time` holds everything that was added.
    fn close(&mut self, heading: &Heading, time: Range<i64>) -> Result<()>;
}
