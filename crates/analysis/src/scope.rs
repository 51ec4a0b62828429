//! Which part of a dispatch to analyse.

use std::ops::RangeInclusive;

use att_model::{WaveKey, WavePattern};
use serde::Serialize;

/// The cycles from `start` up to, but not including, `end`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Span {
    /// The first cycle.
    pub start: i64,
    /// The cycle after the last.
    pub end: i64,
}

impl Span {
    /// Every cycle that a trace can hold; times beyond it are clamped, so that sums cannot overflow.
    pub const ALL: Self = Self::new(-(1 << 47), 1 << 47);

    /// From `start` up to `end`.
    #[inline]
    pub const fn new(start: i64, end: i64) -> Self {
        Self { start, end }
    }

    /// Its length; 0 if it ends before it starts.
    #[inline]
    pub fn cycles(self) -> u64 {
        self.end.saturating_sub(self.start).max(0) as u64
    }

    /// The cycles that are in both.
    #[inline]
    #[must_use]
    pub fn clip(self, other: Self) -> Self {
        Self::new(self.start.max(other.start), self.end.min(other.end))
    }

    /// From the earlier start to the later end.
    #[must_use]
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }

    /// Whether the cycle is in it.
    #[inline]
    pub fn contains(self, time: i64) -> bool {
        self.start <= time && time < self.end
    }

    /// Whether all of `other` is in it.
    #[inline]
    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Sorts them, and joins those that overlap.
    pub(crate) fn unite(spans: &mut Vec<Self>) {
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, last| {
            let overlaps = next.start <= last.end;
            last.end = if overlaps { last.end.max(next.end) } else { last.end };
            overlaps
        });
    }

    /// Whether the cycle is in any of some united spans.
    pub(crate) fn any_contains(united: &[Self], time: i64) -> bool {
        united.get(united.partition_point(|span| span.end <= time)).is_some_and(|span| span.contains(time))
    }
}

/// The part of a dispatch that is counted. The other waves still shape the matrix pipe's model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    /// The waves; all if empty.
    pub waves: Vec<WavePattern>,
    /// The loop to explain, by its header's address or else by its id. The default is the hot loop.
    pub chosen_loop: Option<u64>,
    /// Explain whole waves, whatever loops they run.
    pub whole_wave: bool,
    /// Iterations of that loop, counted from 0 in each wave.
    pub iterations: Option<RangeInclusive<u32>>,
    /// Cycles, on each shader engine's own clock.
    pub cycles: Option<Span>,
    /// The chip, for a trace that does not name it.
    pub gfx_target: Option<String>,
}

impl Scope {
    /// Whether the wave is among the chosen ones.
    pub fn has_wave(&self, key: WaveKey) -> bool {
        self.waves.is_empty() || self.waves.iter().any(|pattern| pattern.matches(key))
    }

    /// Whether it leaves out any wave or cycle.
    pub fn is_partial(&self) -> bool {
        self.follows_waves() || self.cycles.is_some()
    }

    /// Whether the chosen time is that of certain waves, and so differs from SIMD to SIMD.
    pub(crate) fn follows_waves(&self) -> bool {
        !self.waves.is_empty() || self.iterations.is_some()
    }

    pub(crate) fn span(&self) -> Span {
        self.cycles.map_or(Span::ALL, |cycles| cycles.clip(Span::ALL))
    }
}
