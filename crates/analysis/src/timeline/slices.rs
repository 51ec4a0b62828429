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
        Class::ALL[self.0 as usize % Class::ALL.len()]
    }
}

/// Slices that lie end to end, in eight bytes each: whole workgroups are held at a time.
#[derive(Debug, Clone, Default)]
pub struct Slices {
    begin: i64,
    /// The end as cycles after `begin`, then the [`Charge`].
    packed: Vec<u64>,
}

impl Slices {
    /// The longest life that fits, about half a minute. A longer wave counts as truncated there.
    pub(crate) const MAX_CYCLES: i64 = (1 << (64 - END_SHIFT)) - 1;

    pub(crate) fn len(&self) -> usize {
        self.packed.len()
    }

    /// Moves the slices out, and leaves room for those of a like wave.
    pub(crate) fn take(&mut self) -> Self {
        let room = Vec::with_capacity(self.len() + self.len() / 8);
        let mut packed = std::mem::replace(&mut self.packed, room);
        packed.shrink_to_fit();
        Self { begin: self.begin, packed }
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
        self.packed[self.position(start)..].iter().map_while(move |&packed| {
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

    /// As [`Self::each`], for spans that ascend: `position` remembers how far the last one got.
    #[inline]
    pub(crate) fn resume(&self, position: &mut usize, span: Span, mut visit: impl FnMut(i64, u64, Charge)) {
        let (mut start, mut index) = (span.start.max(self.begin), *position);
        while let Some(&packed) = self.packed.get(index) {
            let (end, charge) = self.unpack(packed);
            let clipped = end.min(span.end);
            if clipped > start {
                visit(clipped, (clipped - start) as u64, charge);
                start = clipped;
            }
            if end >= span.end {
                break;
            }
            index += 1;
        }
        *position = index;
    }
}

/// Writes slices a batch at a time, without a branch: whether one is empty cannot be predicted.
pub(super) struct Writer<'a> {
    slices: &'a mut Slices,
    batch: [u64; 256],
    filled: u8,
    begin: i64,
    /// The end of the last slice.
    pub cursor: i64,
}

impl<'a> Writer<'a> {
    /// More than one instruction can make.
    const SPARE: u8 = 16;

    pub fn new(slices: &'a mut Slices, begin: i64) -> Self {
        slices.begin = begin;
        slices.packed.clear();
        Self { slices, batch: [0; 256], filled: 0, begin, cursor: begin }
    }

    /// Labels the cycles from the cursor up to `end`, if there are any.
    #[inline]
    pub fn advance(&mut self, end: i64, class: Class, code: CodeIndex) {
        let packed = ((end - self.begin) as u64) << END_SHIFT | u64::from(Charge::new(code, class).0);
        self.batch[usize::from(self.filled)] = packed;
        self.filled += u8::from(end > self.cursor);
        self.cursor = self.cursor.max(end);
    }

    /// Must be called before each instruction.
    #[inline]
    pub fn make_room(&mut self) {
        if self.filled > u8::MAX - Self::SPARE {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        self.slices.packed.extend_from_slice(&self.batch[..usize::from(std::mem::take(&mut self.filled))]);
    }
}
