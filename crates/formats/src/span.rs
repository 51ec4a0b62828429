//! What every timeline format puts on a track.

use std::ops::Range;

use att_model::SourceFrame;

/// A named span of time. Its times are above 0 and in order.
#[derive(Debug, Clone, Default)]
pub struct TrackSpan<'a> {
    /// In nanoseconds.
    pub time: Range<i64>,
    /// The text on it.
    pub name: &'a str,
    /// `rocpd summary` makes one table of all that share the part before the first `_`.
    pub category: &'a str,
    /// What a click on it shows, by name.
    pub details: &'a [(&'a str, Value<'a>)],
    /// The source line that it stands for.
    pub source: Option<SourceFrame<'a>>,
    /// The ids of the flows that start at it. A flow is drawn as an arrow between two spans.
    pub flows_out: &'a [u64],
    /// The ids of the flows that end at it.
    pub flows_in: &'a [u64],
}

/// One of a span's details.
#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    /// A whole number.
    Integer(i64),
    /// Any text.
    Text(&'a str),
}
