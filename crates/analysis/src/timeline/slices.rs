//! A wave's life, cut into labelled slices.

use std::sync::Arc;

use att_model::{BlockStore, CodeIndex, LongList};

use crate::class::Cycles;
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

const CLASS_BITS: u32 = 4;
const ROW_BITS: u32 = 24;
const END_SHIFT: u32 = CLASS_BITS + ROW_BITS;

/// An instruction and a class in one number: the row plus one, then the class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Charge(u32);

impl Charge {
    #[inline]
    pub fn new(code: CodeIndex, class: Class) -> Self {
        Self(code.0.wrapping_add(1) << CLASS_BITS | class as u32)
    }

    #[inline]
    pub fn code(self) -> CodeIndex {
        CodeIndex((self.0 >> CLASS_BITS).wrapping_sub(1))
    }

    #[inline]
    pub fn class(self) -> Class {
        Class::ALL[self.class_number()]
    }

    /// It spares a sum by class the look-up of [`Self::class`].
    #[inline]
    pub fn class_number(self) -> usize {
        self.0 as usize % Class::ALL.len()
    }
}

/// Slices that lie end to end, in eight bytes each: whole workgroups are held at a time.
#[derive(Debug, Default)]
pub struct Slices {
    begin: i64,
    /// The end as cycles after `begin`, then the [`Charge`].
    packed: LongList<u64>,
}

impl Slices {
    /// The longest life that fits, about half a minute. A longer wave counts as truncated there.
    pub(crate) const MAX_CYCLES: i64 = (1 << (64 - END_SHIFT)) - 1;

    pub(crate) fn len(&self) -> usize {
        self.packed.len()
    }

    /// Moves the slices out, and leaves room for those of a like wave.
    pub(crate) fn take(&mut self) -> Self {
        Self { begin: self.begin, packed: self.packed.take() }
    }

    #[inline]
    fn unpack(&self, packed: u64) -> (i64, Charge) {
        (self.begin + (packed >> END_SHIFT) as i64, Charge(packed as u32 & ((1 << END_SHIFT) - 1)))
    }

    #[inline]
    pub(crate) fn position(&self, time: i64) -> usize {
        self.packed.partition_point(|&packed| self.unpack(packed).0 <= time)
    }

    /// The slices that overlap `span`, clipped to it.
    pub fn within(&self, span: Span) -> impl Iterator<Item = Slice> {
        let mut start = span.start.max(self.begin);
        self.packed.whole()[self.position(start)..].iter().map_while(move |&packed| {
            let (end, charge) = self.unpack(packed);
            let span = Span::new(start, end.min(span.end));
            start = span.end;
            (span.start < span.end).then_some(Slice { span, class: charge.class(), code: charge.code() })
        })
    }

    /// As [`Self::within`], giving each slice's end and cycles. This is the inner loop of every sum.
    #[inline]
    pub(crate) fn each(&self, span: Span, visit: impl FnMut(i64, u64, Charge)) {
        self.resume(&mut self.position(span.start), span, visit);
    }

    /// Adds the cycles in `span` to their classes. `position` is as for [`Self::resume`].
    pub(crate) fn add_by_class(&self, position: &mut usize, span: Span, sums: &mut Cycles) {
        // Neighbours often share their class, and each would wait for the sum of the one before.
        let (mut parts, mut turn) = ([Cycles::default(); 4], 0);
        self.resume(position, span, |_, cycles, charge| {
            parts[turn % 4].add(charge, cycles);
            turn += 1;
        });
        parts.iter().for_each(|part| *sums += part);
    }

    /// As [`Self::each`], for spans that ascend: `position` remembers how far the last one got.
    #[inline(always)]
    pub(crate) fn resume(&self, position: &mut usize, span: Span, mut visit: impl FnMut(i64, u64, Charge)) {
        // As cycles after `begin`, like the ends of the slices.
        let after_begin = |time: i64| (time.max(self.begin) - self.begin) as u64;
        let (mut start, last) = (after_begin(span.start), after_begin(span.end));
        while *position < self.len() {
            let stretch = self.packed.stretch(*position..self.len());
            let mut rest = &stretch[..];
            while let [packed, later @ ..] = rest
                && packed >> END_SHIFT <= start.min(last.saturating_sub(1))
            {
                rest = later;
            }
            while let &[packed, ref later @ ..] = rest {
                let end = packed >> END_SHIFT;
                if end >= last {
                    if last > start {
                        visit(span.end, last - start, self.unpack(packed).1);
                    }
                    return *position += stretch.len() - rest.len();
                }
                visit(self.begin + end as i64, end - start, self.unpack(packed).1);
                (start, rest) = (end, later);
            }
            *position += stretch.len();
        }
    }
}

/// Slices on their way into the list.
pub(super) type Batch = [u64; 256];

/// Writes slices a batch at a time, without a branch: whether one is empty cannot be predicted.
pub(super) struct Writer<'a> {
    list: &'a mut LongList<u64>,
    batch: &'a mut Batch,
    filled: u8,
    begin: i64,
    /// The end of the last slice.
    pub cursor: i64,
}

impl<'a> Writer<'a> {
    /// More than one instruction can make.
    const SPARE: u8 = 16;

    #[inline(always)]
    pub fn new(slices: &'a mut Slices, batch: &'a mut Batch, begin: i64) -> Self {
        slices.begin = begin;
        slices.packed.clear();
        Self { list: &mut slices.packed, batch, filled: 0, begin, cursor: begin }
    }

    /// Labels the cycles from the cursor up to `end`, if there are any.
    #[inline(always)]
    pub fn advance(&mut self, end: i64, class: Class, code: CodeIndex) {
        let packed = ((end - self.begin) as u64) << END_SHIFT | u64::from(Charge::new(code, class).0);
        self.batch[usize::from(self.filled)] = packed;
        self.filled += u8::from(end > self.cursor);
        self.cursor = self.cursor.max(end);
    }

    /// Must be called before each instruction.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.filled > u8::MAX - Self::SPARE {
            std::hint::cold_path();
            self.flush();
        }
    }

    #[inline(always)]
    pub fn flush(&mut self) {
        self.list.rest.extend_from_slice(&self.batch[..usize::from(std::mem::take(&mut self.filled))]);
    }

    #[inline(always)]
    pub fn pack(&mut self, store: &Arc<BlockStore>) {
        self.list.pack(store);
    }
}
