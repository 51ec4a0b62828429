//! A matrix pipe's time, cut into labelled stretches.

use att_model::CodeIndex;

use crate::{Class, Span};

/// What a matrix pipe was doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// With an instruction of the wave that has this serial number.
    Busy(u32),
    Idle {
        class: Class,
        code: CodeIndex,
        via_barrier: bool,
    },
}

impl Label {
    /// Idle, through no instruction's fault.
    pub fn idle(class: Class) -> Self {
        Self::Idle { class, code: CodeIndex::NONE, via_barrier: false }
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
    pub fn starting_at(start: i64) -> Self {
        Self { start, end: start, ..Self::default() }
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
        match (label, self.busy.last_mut()) {
            (Label::Busy(_), Some(last)) if last.end == self.end => last.end = end,
            (Label::Busy(_), _) => self.busy.push(Span::new(self.end, end)),
            _ => {}
        }
        self.ends.push((end, label));
        self.end = end;
    }

    /// The cycles and label of each stretch that overlaps `span`, clipped to it.
    #[inline]
    pub fn within(&self, span: Span) -> impl Iterator<Item = (u64, Label)> {
        let mut start = span.start.max(self.start);
        self.ends[self.ends.partition_point(|&(end, _)| end <= span.start)..].iter().map_while(
            move |&(end, label)| {
                let cycles = Span::new(start, end.min(span.end)).cycles();
                start = end;
                (cycles > 0).then_some((cycles, label))
            },
        )
    }

    #[inline]
    pub fn busy_within(&self, span: Span) -> impl Iterator<Item = Span> {
        let later = &self.busy[self.busy.partition_point(|busy| busy.end <= span.start)..];
        later.iter().map(move |busy| busy.clip(span)).take_while(|busy| busy.cycles() > 0)
    }

    /// Forgets the time before `time`.
    pub fn drop_before(&mut self, time: i64) {
        self.start = self.start.max(time.min(self.end));
        self.ends.drain(..self.ends.partition_point(|&(end, _)| end <= time));
        self.busy.drain(..self.busy.partition_point(|busy| busy.end <= time));
        self.ends.shrink_to_fit();
        self.busy.shrink_to_fit();
    }
}
