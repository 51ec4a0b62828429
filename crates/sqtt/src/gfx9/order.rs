//! Applies the sorted tokens of a batch, with the result that their own order would give.
//!
//! A wave takes the steps of its ISSUE tokens only when another token needs it to. That saves most of the work of
//! keeping issued instructions pending. INST tokens keep their order, as the waves share a phase.

use std::ops::Range;

use super::scan::{Batch, Other};
use super::step::{PLACES, SLOTS, Step, Times, place};
use super::token::{self, Token, misc};
use super::wave::Damaged;
use super::{Decoder, Halt};
use crate::bits::Bits;
use crate::location::Location;

/// For each place, the steps that its wave has not taken yet.
struct Issues<'a> {
    left: [&'a [Step]; PLACES],
    times: &'a Times,
}

impl Decoder<'_, '_> {
    /// A halt comes with the offset of its token.
    pub(super) fn apply_batch(&mut self, batch: &Batch) -> Result<(), (Halt, usize)> {
        let issues = &mut Issues { left: batch.issues.each_ref().map(Vec::as_slice), times: &batch.times };
        let applied = self.apply_in_order(batch, issues);
        let reached = applied.as_ref().map_or_else(|&(_, step)| step, |()| Step::LAST);
        (0..PLACES).for_each(|place| self.catch_up(place, issues, reached));
        applied.map_err(|(halt, step)| (halt, batch.start + 2 * step.word()))?;
        self.out.progress(batch.end, self.waves.iter_mut().flatten().map(|wave| &mut **wave));
        Ok(())
    }

    fn apply_in_order(&mut self, batch: &Batch, issues: &mut Issues<'_>) -> Result<(), (Halt, Step)> {
        let mut completed = 0;
        for &Other { token, at, completions } in &batch.others {
            if completions > completed {
                self.complete_all(batch.completions.range(completed..completions), issues)?;
                completed = completions;
            }
            self.places_of(token).for_each(|place| self.catch_up(place, issues, at));
            self.apply(batch.times.of(at), token).map_err(|halt| (halt, at))?;
        }
        self.complete_all(batch.completions.range(completed..batch.completions.len()), issues)
    }

    /// Those of the waves that a token may change.
    fn places_of(&self, token: Token) -> Range<usize> {
        let only = match token.kind() {
            token::WAVE_START | token::WAVE_END if self.is_on_target(token) => {
                place(token.location().simd, token.location().slot)
            }
            token::INST_PC => token.0.field(5..=10) as usize,
            token::MISC if token.0.field(13..=15) == misc::SAVE_CONTEXT => return 0..PLACES,
            _ => return 0..0,
        };
        only..only + 1
    }

    /// Lets a place's wave take its issues before `limit`. With no wave there, they are dropped.
    #[inline(always)]
    fn catch_up(&mut self, place: usize, issues: &mut Issues<'_>, limit: Step) {
        while let [step, ref later @ ..] = *issues.left[place]
            && step < limit
        {
            issues.left[place] = later;
            self.waves[place].iter_mut().for_each(|wave| wave.take_issue(issues.times.of(step), step.code()));
        }
    }

    #[inline(never)]
    fn complete_all(
        &mut self,
        tokens: impl Iterator<Item = Step>,
        issues: &mut Issues<'_>,
    ) -> Result<(), (Halt, Step)> {
        let times = issues.times;
        for inst in tokens {
            let (wave, own) = (&mut self.waves[inst.place()], &mut issues.left[inst.place()]);
            if !wave.as_mut().is_some_and(|wave| wave.complete_at_once(own, inst, times, &mut self.phase)) {
                self.complete(inst, issues).map_err(|Damaged| (Halt::Damaged, inst))?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn complete(&mut self, inst: Step, issues: &mut Issues<'_>) -> Result<(), Damaged> {
        let (time, simd, slot) = (issues.times.of(inst), inst.place() as u8 / 16, inst.place() as u8 % 16);
        self.catch_up(inst.place(), issues, inst);
        match &mut self.waves[inst.place()] {
            Some(wave) => wave.complete(time, inst.op(), &mut self.phase)?,
            None if usize::from(slot) >= SLOTS => return Err(Damaged),
            // The wave began before the trace did.
            None => _ = self.open(Location { cu: self.header.target_cu, simd, slot }, time),
        }
        Ok(())
    }
}
