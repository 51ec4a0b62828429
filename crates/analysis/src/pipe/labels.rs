//! A matrix pipe's time, cut into labelled stretches.

use att_model::CodeIndex;

use crate::timeline::Charge;
use crate::{Class, Span};

/// What a matrix pipe was doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// With an instruction of the wave that has this serial number.
    Busy(u32),
    Idle(Charge),
    /// Idle, and charged to a wave that was late for a barrier.
    ViaBarrier(Charge),
}

impl Label {
    /// Idle, through no instruction's fault.
    #[inline]
    pub fn idle(class: Class) -> Self {
        Self::Idle(Charge::new(CodeIndex::NONE, class))
    }
}

/// Stretches that lie end to end.
#[derive(Debug, Default)]
pub(super) struct Labels {
    start: i64,
    end: i64,
    ends: Vec<(i64, Label)>,
    /// The busy stretches alone, joined where they touch.
    busy: Vec<Span>,
}

impl Labels {
    /// Buffers for up to so many stretches are kept, as fresh memory is slow.
    const SPARE: usize = 1 << 18;

    pub fn starting_at(start: i64) -> Self {
        Self { start, end: start, ..Self::default() }
    }

    pub fn start(&self) -> i64 {
        self.start
    }

    #[inline]
    pub fn end(&self) -> i64 {
        self.end
    }

    #[inline]
    pub fn extend_to(&mut self, end: i64, label: Label) {
        if end <= self.end {
            return;
        }
        if matches!(label, Label::Busy(_)) {
            match self.busy.last_mut() {
                Some(last) if last.end == self.end => last.end = end,
                _ => self.busy.push(Span::new(self.end, end)),
            }
        }
        self.ends.push((end, label));
        self.end = end;
    }

    /// For adding many stretches that are charged to a late wave.
    #[inline]
    pub fn via_barrier(&mut self) -> ViaBarrier<'_> {
        ViaBarrier { end: self.end, ends: std::mem::take(&mut self.ends), labels: self }
    }

    /// Gives the cycles and label of each stretch that overlaps `span`, clipped to it.
    #[inline]
    pub fn each(&self, span: Span, mut visit: impl FnMut(u64, Label)) {
        let mut start = span.start.max(self.start);
        for &(end, label) in &self.ends[self.ends.partition_point(|&(end, _)| end <= start)..] {
            if start >= span.end {
                break;
            }
            visit((end.min(span.end) - start) as u64, label);
            start = end;
        }
    }

    #[inline]
    pub fn busy_within(&self, span: Span) -> impl Iterator<Item = Span> {
        let later = &self.busy[self.busy.partition_point(|busy| busy.end <= span.start)..];
        later.iter().map(move |busy| busy.clip(span)).take_while(|busy| busy.start < busy.end)
    }

    /// Forgets the time before `time`.
    pub fn drop_before(&mut self, time: i64) {
        self.start = self.start.max(time.min(self.end));
        self.ends.drain(..self.ends.partition_point(|&(end, _)| end <= time));
        self.busy.drain(..self.busy.partition_point(|busy| busy.end <= time));
        self.ends.shrink_to(Self::SPARE);
        self.busy.shrink_to(Self::SPARE);
    }
}

/// Holds the list of a [`Labels`] until it is dropped, so that its length can stay in a register.
pub(super) struct ViaBarrier<'a> {
    labels: &'a mut Labels,
    ends: Vec<(i64, Label)>,
    end: i64,
}

impl ViaBarrier<'_> {
    /// Whether a stretch is empty cannot be predicted, so this does not branch on it.
    #[inline(always)]
    pub fn add(&mut self, cycles: u64, charge: Charge) {
        let length = self.ends.len() + usize::from(cycles > 0);
        self.end += cycles as i64;
        self.ends.push((self.end, Label::ViaBarrier(charge)));
        self.ends.truncate(length);
    }
}

impl Drop for ViaBarrier<'_> {
    fn drop(&mut self) {
        (self.labels.ends, self.labels.end) = (std::mem::take(&mut self.ends), self.end);
    }
}
