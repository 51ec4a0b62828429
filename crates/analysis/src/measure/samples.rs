//! A bounded sample of real iterations, from which the typical one is taken.

use std::collections::BTreeMap;

use att_model::{Category, Instruction, WaveKey};

use crate::class::Cycles;
use crate::{Iteration, Span, Timeline};

/// The instructions of all samples together.
const CAPACITY: usize = 1 << 20;
/// A longer iteration is not kept: nobody would read it.
const LONGEST: usize = 100_000;
/// A sample's own size, in instructions.
const OVERHEAD: usize = 16;

#[derive(Debug, Clone)]
pub(crate) struct Sample {
    pub wave: WaveKey,
    pub number: u32,
    pub span: Span,
    pub budget: Cycles,
    pub records: Vec<Instruction>,
    /// When the SIMD's matrix pipe was busy.
    pub busy: Vec<Span>,
}

impl Sample {
    /// The cycles from the arrival at each record to that at the next, which tile the sample.
    pub fn steps(&self) -> impl Iterator<Item = (&Instruction, Span)> {
        let Self { records, span, .. } = self;
        let mut start = span.start;
        records.iter().enumerate().map(move |(index, record)| {
            // As in the slices, a gap belongs to the instruction after it, unless a taken branch caused it.
            let done = if record.category == Category::JUMP { span.end } else { record.end() };
            let end =
                records.get(index + 1).map_or(span.end, |next| next.time.min(done).max(start).min(span.end));
            (record, Span::new(std::mem::replace(&mut start, end), end))
        })
    }
}

/// A bottom-k sample: the iterations with the lowest keys. A key is a hash of the iteration's name, so the
/// order of waves does not matter.
#[derive(Debug, Default)]
pub(crate) struct Samples {
    kept: BTreeMap<u64, Sample>,
    size: usize,
    /// The lowest key that was dropped.
    pub dropped: Option<u64>,
    /// The list of the sample that was dropped last. Most samples are dropped again, and fresh memory is slow.
    spare: Vec<Instruction>,
}

impl Samples {
    /// Gives the iteration's key, if it is kept for now.
    #[inline]
    pub fn offer(&mut self, wave: WaveKey, iteration: &Iteration, timeline: &Timeline) -> Option<u64> {
        let key = sample_key(wave, iteration.number);
        if self.dropped.is_some_and(|dropped| key >= dropped)
            || !(1..=LONGEST).contains(&iteration.records.len())
        {
            return None;
        }
        let (mut budget, mut position) = (Cycles::default(), timeline.slices.position(iteration.span.start));
        timeline.slices.add_by_class(&mut position, iteration.span, &mut budget);
        let mut records = std::mem::take(&mut self.spare);
        records.clear();
        records.shrink_to(iteration.records.len());
        records.reserve_exact(iteration.records.len());
        for (_, stretch) in
            timeline.records.stretches(iteration.records.start as usize..iteration.records.end as usize)
        {
            records.extend_from_slice(&stretch);
        }
        self.size += records.len() + OVERHEAD;
        self.kept.insert(
            key,
            Sample {
                wave,
                number: iteration.number,
                span: iteration.span,
                budget,
                records,
                busy: Vec::new(),
            },
        );
        while self.size > CAPACITY
            && let Some((key, sample)) = self.kept.pop_last()
        {
            self.size -= sample.records.len() + OVERHEAD;
            (self.dropped, self.spare) = (Some(key), sample.records);
        }
        Some(key)
    }

    pub fn get_mut(&mut self, key: u64) -> Option<&mut Sample> {
        self.kept.get_mut(&key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Sample> {
        self.kept.values()
    }
}

/// SplitMix64's finaliser, over the parts of the name.
#[inline]
fn sample_key(wave: WaveKey, number: u32) -> u64 {
    let mix = |value: u64| {
        let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        value ^ value >> 31
    };
    let slot = u64::from(wave.shader_engine) << 16 | u64::from(wave.simd) << 8 | u64::from(wave.slot);
    mix(mix(slot + 1) ^ (u64::from(wave.number) << 32 | u64::from(number)))
}
