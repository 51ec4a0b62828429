//! A wave's life, cut into labelled slices.

use att_model::CodeIndex;

use crate::{Class, Span};

/// Cycles of one wave that were spent on one thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slice {
    /// When.
    pub span: Span,
    /// On what.
    pub class: Class,
    /// The instruction that they are charged to.
    pub code: CodeIndex,
}

/// Slices that lie end to end, in eight bytes each: whole workgroups are held at a time.
#[derive(Debug, Clone, Default)]
pub struct Slices {
    begin: i64,
    /// From the top: the end as cycles after `begin`, the row plus one, the class.
    packed: Vec<u64>,
}

const CLASS_BITS: u32 = 4;
const ROW_BITS: u32 = 24;
const END_SHIFT: u32 = CLASS_BITS + ROW_BITS;

impl Slices {
    /// The longest life that fits, about half a minute. A longer wave counts as truncated there.
    pub(crate) const MAX_CYCLES: i64 = (1 << (64 - END_SHIFT)) - 1;

    pub(crate) fn restart(&mut self, begin: i64) {
        self.begin = begin;
        self.packed.clear();
    }

    #[inline]
    pub(crate) fn push(&mut self, end: i64, class: Class, code: CodeIndex) {
        let row = u64::from(code.0.wrapping_add(1));
        self.packed.push(((end - self.begin) as u64) << END_SHIFT | row << CLASS_BITS | class as u64);
    }

    pub(crate) fn len(&self) -> usize {
        self.packed.len()
    }

    #[inline]
    fn end(&self, packed: u64) -> i64 {
        self.begin + (packed >> END_SHIFT) as i64
    }

    /// The slices that overlap `span`, clipped to it.
    #[inline]
    pub fn within(&self, span: Span) -> impl Iterator<Item = Slice> {
        self.from(self.packed.partition_point(|&packed| self.end(packed) <= span.start), span)
    }

    /// As [`Self::within`], for spans that ascend: `position` remembers how far the last one got.
    #[inline]
    pub(crate) fn resume<'a>(
        &'a self,
        position: &mut usize,
        span: Span,
    ) -> impl Iterator<Item = Slice> + use<'a> {
        while self.packed.get(*position).is_some_and(|&packed| self.end(packed) <= span.start) {
            *position += 1;
        }
        self.from(*position, span)
    }

    #[inline]
    fn from(&self, first: usize, span: Span) -> impl Iterator<Item = Slice> {
        let mut start = span.start.max(self.begin);
        self.packed[first..].iter().map_while(move |&packed| {
            let span = Span::new(start, self.end(packed).min(span.end));
            start = span.end;
            let row = (packed >> CLASS_BITS) as u32 & ((1 << ROW_BITS) - 1);
            let class = Class::ALL[packed as usize % Class::ALL.len()];
            (span.start < span.end).then_some(Slice { span, class, code: CodeIndex(row.wrapping_sub(1)) })
        })
    }
}
