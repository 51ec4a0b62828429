//! What a timeline is made of, whichever program will show it.

use std::ops::Range;

use att_formats::TrackSpan;
use att_model::Result;

use crate::heading::Heading;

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

impl std::fmt::Display for Row {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Waves => out.write_str("waves"),
            Self::Iterations(0) => out.write_str("iterations"),
            Self::Iterations(depth) => write!(out, "iterations, depth {depth}"),
            Self::States => out.write_str("states"),
            Self::Instructions => out.write_str("instructions"),
        }
    }
}

/// A timeline format. Each dispatch is opened, filled and closed in turn.
pub trait Tracks {
    fn open(&mut self, heading: &Heading) -> Result<()>;

    /// Adds a span. A wave's own span comes before those within it.
    fn span(&mut self, slot: Slot, row: Row, span: &TrackSpan<'_>) -> Result<()>;

    /// Adds a whole counter: times, each with the value from then on.
    fn counter(&mut self, place: Place, name: &str, unit: &str, samples: &[(i64, f64)]) -> Result<()>;

    /// `time` holds everything that was added.
    fn close(&mut self, heading: &Heading, time: Range<i64>) -> Result<()>;
}
