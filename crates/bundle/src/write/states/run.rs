//! A wave's timeline as a sorted run of changes for each state, about a byte apiece.

use att_model::StateSpan;

use crate::write::spill::put_varint;

/// The states that a decoder gives.
pub(crate) const STATES: usize = 5;

/// Times beyond this come only from damaged traces. Clamping them keeps all sums in range.
const LATEST: i64 = 1 << 60;

/// One wave's entries into and exits from one state: each the cycles since the previous one,
/// doubled, plus 1 for an exit.
#[derive(Debug, Default)]
pub(crate) struct Run {
    pub(super) origin: i64,
    last: i64,
    pub(super) changes: Vec<u8>,
}

impl Run {
    #[inline(always)]
    fn push(&mut self, time: i64, exit: bool) {
        put_varint(&mut self.changes, ((time - self.last) as u64) << 1 | u64::from(exit));
        self.last = time;
    }

    /// For a span that begins after the last change, and is not of negative length.
    #[inline(always)]
    fn push_span(&mut self, start: i64, end: i64) {
        let (gap, length) = (start - self.last, end - start);
        if gap | length < 64 {
            self.changes.extend_from_slice(&[2 * gap as u8, 2 * length as u8 + 1]);
            self.last = end;
        } else {
            self.push(start, false);
            self.push(end, true);
        }
    }

    fn restart(&mut self, origin: i64) {
        (self.origin, self.last) = (origin, origin);
        self.changes.clear();
    }
}

/// Splits by state a wave's timeline, or the piece of it that begins at `begin`. Returns where that ends.
#[inline(never)]
pub(crate) fn split(begin: i64, timeline: &[StateSpan], runs: &mut [Run; STATES]) -> i64 {
    let begin = begin.clamp(-LATEST, LATEST);
    // Unlike `all`, this is vectorised.
    if timeline.iter().fold(0, |signs, span| signs | span.duration) < 0 {
        return split_unordered(begin, timeline, runs);
    }
    runs.iter_mut().for_each(|run| run.restart(begin));
    timeline.iter().fold(begin, |start, span| {
        let end = start + i64::from(span.duration);
        if let Some(run) = runs.get_mut(usize::from(span.state.0)) {
            run.push_span(start, end);
        }
        end
    })
}

/// An inserted gfx12 barrier wait can have a negative length.
#[cold]
fn split_unordered(begin: i64, timeline: &[StateSpan], runs: &mut [Run; STATES]) -> i64 {
    let (mut changes, mut end) = (Vec::new(), begin);
    for span in timeline {
        let (state, start) = (usize::from(span.state.0), end);
        end += i64::from(span.duration);
        if state < STATES {
            changes.extend([(start, false, state), (end, true, state)]);
        }
    }
    changes.sort();
    runs.iter_mut().for_each(|run| run.restart(changes.first().map_or(begin, |change| change.0)));
    changes.into_iter().for_each(|(time, exit, state)| runs[state].push(time, exit));
    end
}
