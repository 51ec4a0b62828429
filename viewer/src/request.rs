//! What a page is to be made of.

use std::path::Path;

use att_analysis::{RunSettings, Scope};

/// The instructions that a page embeds unless it is told otherwise.
pub const DEFAULT_INSTRUCTIONS: u64 = 8_000_000;
/// The most that it can be told: a browser's tab has only so much memory.
pub const MOST_INSTRUCTIONS: u64 = 32_000_000;
/// The calls, ranges, launches and copies that it embeds unless it is told otherwise.
pub const DEFAULT_EVENTS: u64 = 2_000_000;
/// The most of those.
pub const MOST_EVENTS: u64 = 8_000_000;
/// The points of all occupancy and counter tracks: of a page's dispatches, and again of its run.
pub(crate) const POINTS: u64 = 4_000_000;

/// The settings of a page.
pub struct Request<'a> {
    /// As the user gave it. The page has it in the commands that it suggests.
    pub path: &'a Path,
    /// The flags that chose among the run's launches, if any did.
    pub selectors: Option<String>,
    /// The part of each thread trace.
    pub scope: Scope,
    /// What the counters are judged by.
    pub settings: RunSettings,
    /// Finds a source file that only PC samples name.
    pub source_text: &'a dyn Fn(&str) -> Option<String>,
    /// The most instructions to embed.
    pub max_instructions: u64,
    /// The most events of the run to embed.
    pub max_events: u64,
}
