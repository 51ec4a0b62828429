//! Runs one SIMD's matrix pipe, and charges each idle cycle to whatever held up the next instruction.

use att_model::CodeIndex;

use super::held_wave::HeldWave;
use super::labels::{Label, Labels};
use super::presence::Presence;
use super::workgroup::Workgroup;
use crate::measure::{SelectedPart, Tally};
use crate::{Class, MatrixPipe, Scope, Span};

/// A decoder may end a wave this long after its slot was given to the next.
const END_SLACK: i64 = 4;

#[derive(Debug)]
pub(super) struct Simd {
    index: u8,
    /// The cycles that are counted and still to come.
    chosen: Vec<Span>,
    /// Whether those are the chosen cycles of its waves.
    follows_waves: bool,
    /// From its first wave's begin to its last wave's end.
    window: Option<Span>,
    /// From here on, some wave's instructions are not known.
    lost_at: i64,
    pipe: MatrixPipe,
    labels: Option<Labels>,
    /// Idle cycles that are the tail unless another matrix instruction comes.
    trailing: u64,
    /// Wave begins and ends that are not yet counted in `resident`.
    changes: Vec<(i64, i32)>,
    resident: i32,
    presence: Presence,
}

impl Simd {
    pub fn new(index: u8, scope: &Scope) -> Self {
        let (pipe, changes) = (MatrixPipe::default(), Vec::new());
        Self {
            index,
            chosen: Vec::from_iter((!scope.follows_waves()).then(|| scope.span())),
            follows_waves: scope.follows_waves(),
            window: None,
            lost_at: i64::MAX,
            pipe,
            labels: None,
            trailing: 0,
            changes,
            resident: 0,
            presence: Presence::default(),
        }
    }

    pub fn admit(&mut self, wave: &HeldWave) {
        let life = wave.life;
        self.window = Some(self.window.map_or(life, |window| window.hull(life)));
        self.lost_at = self.lost_at.min(wave.lost_at.unwrap_or(i64::MAX));
        self.presence.add(&wave.stays);
        self.chosen.extend(wave.selected.as_ref().filter(|_| self.follows_waves).map(SelectedPart::span));
        self.changes.extend([(life.start, 1), ((life.end - END_SLACK).max(life.start + 1), -1)]);
    }

    /// Every wave that began before `until` must be in `groups`; `None` means that no more will come.
    pub fn advance(&mut self, until: Option<i64>, groups: &mut [Workgroup], tally: &mut Tally) {
        let limit = until.unwrap_or(i64::MAX);
        self.presence.advance(limit, &mut tally.on_simd);
        self.changes.sort_unstable();
        for (_, change) in self.changes.drain(..self.changes.partition_point(|&(time, _)| time < limit)) {
            self.resident += change;
            tally.waves.peak_per_simd = tally.waves.peak_per_simd.max(self.resident.max(0) as u32);
        }
        let Some(window) = self.window.filter(|window| tally.capabilities.matrix && window.start < limit)
        else {
            return;
        };
        let mut labels = self.labels.take().unwrap_or_else(|| Labels::starting_at(window.start));
        let more_to_run = self.run(limit, groups, &mut labels, tally);
        if !more_to_run {
            labels.extend_to(limit.min(window.end).min(self.lost_at), Label::idle(Class::Tail));
            labels.extend_to(limit.min(window.end), Label::idle(Class::Unknown));
        }

        let mut needed_from = limit.min(window.end).min(labels.end());
        let waves = groups.iter_mut().flat_map(|group| &mut group.waves);
        for wave in waves.filter(|wave| wave.key.simd == self.index && !wave.settled) {
            wave.settled = wave.matrix.is_empty() && wave.life.end <= labels.end();
            if !wave.settled {
                needed_from = needed_from.min(wave.life.start);
            } else if let Some(selected) = &wave.selected {
                settle(wave, selected, &labels, tally);
            }
        }
        self.count(&labels, needed_from, tally);
        labels.drop_before(needed_from);
        self.labels = Some(labels);
        if until.is_none() {
            tally.pipe.blame[CodeIndex::NONE][Class::Tail] += self.trailing;
        }
    }

    /// Runs the matrix instructions that issued before `limit`, and says whether later ones are waiting.
    fn run(&mut self, limit: i64, groups: &mut [Workgroup], labels: &mut Labels, tally: &mut Tally) -> bool {
        let (mut waves, mut issues, mut more) = (Vec::new(), Vec::new(), false);
        for (group_index, group) in groups.iter_mut().enumerate() {
            for (index, wave) in
                group.waves.iter_mut().enumerate().filter(|(_, wave)| wave.key.simd == self.index)
            {
                while let Some((issue, cycles)) = wave.matrix.pop_if(|&mut (issue, _)| issue < limit) {
                    issues.push((issue, cycles, waves.len() as u32));
                }
                more |= !wave.matrix.is_empty();
                waves.push((group_index, index, 0));
            }
        }
        issues.sort_by_key(|&(issue, ..)| issue);
        for (issue, cycles, wave) in issues.into_iter().take_while(|&(issue, ..)| issue < self.lost_at) {
            let (group, index, position) = &mut waves[wave as usize];
            let (group, busy) = (&groups[*group], self.pipe.run(issue, cycles));
            let wave = &group.waves[*index];
            if busy.start > labels.end() {
                labels.extend_to(wave.life.start, Label::idle(Class::NoWave));
                wave.slices.resume(position, Span::new(labels.end(), busy.start), |end, _, charge| {
                    if charge.class() == Class::Barrier {
                        follow_barrier(group, wave, Span::new(labels.end(), end), labels);
                    }
                    labels.extend_to(end, Label::Idle(charge));
                });
            }
            labels.extend_to(busy.end, Label::Busy(wave.serial));
            tally.pipe.longest_queueing = tally.pipe.longest_queueing.max(busy.start.abs_diff(issue));
        }
        more && limit <= self.lost_at
    }

    /// Adds the time before `until` to the totals of the window.
    fn count(&mut self, labels: &Labels, until: i64, tally: &mut Tally) {
        let (pipe, known) = (&mut tally.pipe, Span::new(i64::MIN, until.min(self.lost_at)));
        Span::unite(&mut self.chosen);
        for span in &self.chosen {
            labels.each(span.clip(known), |cycles, label| match label {
                Label::Busy(_) => {
                    pipe.busy += cycles;
                    pipe.blame[CodeIndex::NONE][Class::NoWave] += std::mem::take(&mut self.trailing);
                }
                _ if label == Label::idle(Class::Tail) => self.trailing += cycles,
                Label::Idle(charge) | Label::ViaBarrier(charge) => pipe.blame.add(charge, cycles),
            });
        }
        self.chosen.retain(|span| span.end > until);
    }
}

/// Charges the part of a stay at a barrier in which a wave had not yet arrived to what made that wave late.
fn follow_barrier(group: &Workgroup, wave: &HeldWave, stay: Span, labels: &mut Labels) {
    let number = wave.barriers.partition_point(|barrier| barrier.span.end <= stay.start);
    let Some(meeting) = group.meetings.get(number) else { return };
    let waiting = Span::new(stay.start, stay.end.min(meeting.approach.end));
    meeting.share_out(&group.waves[meeting.late], waiting.cycles(), |cycles, charge| {
        labels.extend_to(labels.end() + cycles as i64, Label::ViaBarrier(charge));
    });
}

/// Adds what the pipe did during a wave's iterations, and which of its cycles were hidden.
fn settle(wave: &HeldWave, selected: &SelectedPart, labels: &Labels, tally: &mut Tally) {
    let pipe = &mut tally.pipe;
    for run in &selected.runs {
        let sums = &mut tally.loops[run.loop_id];
        let in_focus = run.loop_id == tally.focus_id;
        labels.each(run.span, |cycles, label| match label {
            Label::Busy(serial) => {
                sums.busy += cycles;
                sums.busy_own += if serial == wave.serial { cycles } else { 0 };
            }
            Label::Idle(charge) | Label::ViaBarrier(charge) => {
                let via_barrier = matches!(label, Label::ViaBarrier(_));
                if via_barrier {
                    sums.via_barrier[charge.class()] += cycles;
                }
                // Only the focus has sums by instruction.
                if !in_focus {
                    sums.idle[charge.class()] += cycles;
                    return;
                }
                pipe.focus_blame.add(charge, cycles);
                if via_barrier {
                    pipe.focus_via_barrier.add(charge, cycles);
                }
            }
        });
    }
    let mut position = 0;
    for &(segment, in_focus) in &selected.segments {
        let hidden = if in_focus { &mut pipe.focus_hidden } else { &mut pipe.hidden };
        for busy in labels.busy_within(segment) {
            wave.slices.resume(&mut position, busy, |_, cycles, charge| hidden.add(charge, cycles));
        }
    }
    for &(key, span) in &selected.samples {
        pipe.busy_in_samples.insert(key, labels.busy_within(span).collect());
    }
}
