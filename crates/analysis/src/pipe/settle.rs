//! Adds a step of a matrix pipe's labelled time to the sums.

use att_model::CodeIndex;

use super::held_wave::HeldWave;
use super::labels::{Label, Labels};
use crate::measure::{LoopTally, Tally};
use crate::{Class, Span};

/// What begins or ends at a time.
#[derive(Debug, Clone, Copy)]
enum Change {
    Chosen(bool),
    /// The wave with this serial number enters the focus, or leaves it.
    InFocus(u32, bool),
}

/// The sums that need the labels by instruction. One pass serves the pipe's own and those of all its waves.
#[derive(Debug, Default)]
pub(super) struct PipeTime {
    /// Those of the step at hand.
    changes: Vec<(i64, Change)>,
    /// Idle cycles that are the tail unless another matrix instruction comes.
    pub trailing: u64,
}

impl PipeTime {
    /// Notes cycles that count for the pipe's window. They must come in order.
    pub fn note_chosen(&mut self, span: Span) {
        self.note(span, Change::Chosen);
    }

    fn note(&mut self, span: Span, change: impl Fn(bool) -> Change) {
        if span.cycles() > 0 {
            self.changes.extend([(span.start, change(true)), (span.end, change(false))]);
        }
    }

    /// Adds the time that was noted.
    pub fn add_up(&mut self, labels: &Labels, tally: &mut Tally) {
        let mut changes = std::mem::take(&mut self.changes);
        changes.sort_by_key(|&(time, _)| time);
        let (mut since, mut is_chosen, mut in_focus) = (i64::MIN, false, Vec::new());
        for (time, change) in changes {
            if time > since && (is_chosen || !in_focus.is_empty()) {
                self.add_span(Span::new(since, time), is_chosen, &in_focus, labels, tally);
            }
            since = time;
            match change {
                Change::Chosen(begins) => is_chosen = begins,
                Change::InFocus(serial, true) => in_focus.push(serial),
                Change::InFocus(serial, false) => in_focus.retain(|&other| other != serial),
            }
        }
    }

    #[inline(never)]
    fn add_span(
        &mut self,
        span: Span,
        is_chosen: bool,
        in_focus: &[u32],
        labels: &Labels,
        tally: &mut Tally,
    ) {
        let (pipe, waves, chosen) = (&mut tally.pipe, in_focus.len() as u64, u64::from(is_chosen));
        let (mut busy, mut busy_own, mut trailing, mut no_wave) = (0, 0, self.trailing, 0);
        labels.each(span, |cycles, label| match label {
            Label::Busy(serial) => {
                busy += cycles;
                busy_own += cycles * in_focus.iter().filter(|&&own| own == serial).count() as u64;
                no_wave += if is_chosen { std::mem::take(&mut trailing) } else { 0 };
            }
            Label::Idle(charge) | Label::ViaBarrier(charge) => {
                pipe.focus_blame.add(charge, waves * cycles);
                match label {
                    _ if label == Label::idle(Class::Tail) => trailing += chosen * cycles,
                    Label::ViaBarrier(_) => {
                        pipe.blame.add(charge, chosen * cycles);
                        pipe.focus_via_barrier.add(charge, waves * cycles);
                    }
                    _ => pipe.blame.add(charge, chosen * cycles),
                }
            }
        });
        self.trailing = trailing;
        pipe.blame[CodeIndex::NONE][Class::NoWave] += no_wave;
        pipe.busy += chosen * busy;
        tally.loops[tally.focus_id].busy += waves * busy;
        tally.loops[tally.focus_id].busy_own += busy_own;
    }
}

/// Adds what the pipe did during a wave's iterations within `step`, and which of its cycles were hidden.
#[inline(never)]
pub(super) fn wave(wave: &mut HeldWave, step: Span, labels: &Labels, time: &mut PipeTime, tally: &mut Tally) {
    let Some(selected) = &mut wave.selected else { return };
    for run in selected.take_runs(step) {
        match run.loop_id == tally.focus_id {
            true => time.note(run.span, |enters| Change::InFocus(wave.serial, enters)),
            false => add_other_loop(run.span, wave.serial, labels, &mut tally.loops[run.loop_id]),
        }
    }
    let (pipe, mut position) = (&mut tally.pipe, wave.slices.position(step.start));
    for (segment, &in_focus) in within(&selected.segments, step) {
        let hidden = if in_focus { &mut pipe.focus_hidden } else { &mut pipe.hidden };
        for busy in labels.busy_within(segment) {
            wave.slices.resume(&mut position, busy, |_, cycles, charge| hidden.add(charge, cycles));
        }
    }
    for (span, &key) in within(&selected.samples, step) {
        let (known, mut more) =
            (pipe.busy_in_samples.entry(key).or_default(), labels.busy_within(span).peekable());
        if let Some(last) = known.last_mut() {
            last.end = more.next_if(|busy| busy.start == last.end).map_or(last.end, |busy| busy.end);
        }
        known.extend(more);
    }
}

/// Only the focus has sums by instruction.
fn add_other_loop(span: Span, serial: u32, labels: &Labels, sums: &mut LoopTally) {
    labels.each(span, |cycles, label| match label {
        Label::Busy(owner) => {
            sums.busy += cycles;
            sums.busy_own += if owner == serial { cycles } else { 0 };
        }
        Label::Idle(charge) => sums.idle.add(charge, cycles),
        Label::ViaBarrier(charge) => {
            sums.idle.add(charge, cycles);
            sums.via_barrier.add(charge, cycles);
        }
    });
}

/// Those of some ascending spans that overlap `step`, clipped to it.
fn within<T>(spans: &[(Span, T)], step: Span) -> impl Iterator<Item = (Span, &T)> {
    let later = &spans[spans.partition_point(|(span, _)| span.end <= step.start)..];
    later
        .iter()
        .take_while(move |(span, _)| span.start < step.end)
        .map(move |(span, item)| (span.clip(step), item))
}
