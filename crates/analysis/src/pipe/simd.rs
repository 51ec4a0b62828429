//! Runs one SIMD's matrix pipe, and charges each idle cycle to whatever held up the next instruction.

use att_model::CodeIndex;

use super::held_wave::HeldWave;
use super::labels::{Label, Labels};
use super::presence::Presence;
use super::settle::{self, PipeTime};
use super::workgroup::Workgroup;
use crate::measure::{SelectedPart, Tally};
use crate::{Class, MatrixPipe, Scope, Span};

/// A decoder may end a wave this long after its slot was given to the next.
const END_SLACK: i64 = 4;
/// A step ends once a wave has issued so many matrix instructions. Its labels then still fit the cache.
const STEP_ISSUES: usize = 256;

/// A wave of the SIMD that is not settled.
#[derive(Debug, Clone, Copy)]
struct Member {
    group: usize,
    index: usize,
    /// How far its slices have been read for the pipe's idle time.
    position: usize,
}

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
    time: PipeTime,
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
            time: PipeTime::default(),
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
        Span::unite(&mut self.chosen);
        let (mut coming, mut members) = (self.unsettled(groups, labels.end()), Vec::new());
        loop {
            let step_end = plan_step(limit, groups, &mut coming, &mut members);
            self.run(step_end, groups, &mut members, &mut labels, tally);
            let has_issues = |member: &Member| member.wave(groups).has_issues();
            if step_end == limit && (limit > self.lost_at || !members.iter().chain(&coming).any(has_issues)) {
                labels.extend_to(limit.min(window.end).min(self.lost_at), Label::idle(Class::Tail));
                labels.extend_to(limit.min(window.end), Label::idle(Class::Unknown));
            }
            let step = Span::new(labels.start(), step_end.min(window.end).min(labels.end()));
            self.settle(step, groups, &mut members, &labels, tally);
            labels.drop_before(step.end);
            if step_end == limit {
                break;
            }
        }
        self.labels = Some(labels);
        if until.is_none() {
            tally.pipe.blame[CodeIndex::NONE][Class::Tail] += self.time.trailing;
        }
    }

    /// Its waves, the latest first. The pipe is labelled until `time`.
    fn unsettled(&self, groups: &[Workgroup], time: i64) -> Vec<Member> {
        let mut members = Vec::new();
        for (group, workgroup) in groups.iter().enumerate() {
            for (index, wave) in workgroup.waves.iter().enumerate() {
                if wave.key.simd == self.index && !wave.settled {
                    members.push(Member { group, index, position: wave.slices.position(time) });
                }
            }
        }
        members.sort_by_key(|member| std::cmp::Reverse(member.wave(groups).life.start));
        members
    }

    /// Runs the matrix instructions that issued before `limit`.
    fn run(
        &mut self,
        limit: i64,
        groups: &mut [Workgroup],
        members: &mut [Member],
        labels: &mut Labels,
        tally: &mut Tally,
    ) {
        let mut issues = Vec::new();
        for (member, number) in members.iter().zip(0_u32..) {
            member.wave_mut(groups).take_issues(limit, |issue, cycles| issues.push((issue, cycles, number)));
        }
        issues.sort_by_key(|&(issue, ..)| issue);
        for (issue, cycles, number) in issues.into_iter().take_while(|&(issue, ..)| issue < self.lost_at) {
            let Member { group, index, position } = &mut members[number as usize];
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
    }

    /// Adds a step of the labelled time to the sums, and lets go of the waves that end in it.
    fn settle(
        &mut self,
        step: Span,
        groups: &mut [Workgroup],
        members: &mut Vec<Member>,
        labels: &Labels,
        tally: &mut Tally,
    ) {
        let known = step.clip(Span::new(i64::MIN, self.lost_at));
        for span in self.chosen.iter().take_while(|span| span.start < known.end) {
            self.time.note_chosen(span.clip(known));
        }
        self.chosen.drain(..self.chosen.partition_point(|span| span.end <= step.end));
        members.retain(|member| {
            let wave = member.wave_mut(groups);
            settle::wave(wave, step, labels, &mut self.time, tally);
            wave.settled = !wave.has_issues() && wave.life.end <= step.end;
            !wave.settled
        });
        self.time.add_up(labels, tally);
    }
}

impl Member {
    fn wave(self, groups: &[Workgroup]) -> &HeldWave {
        &groups[self.group].waves[self.index]
    }

    fn wave_mut(self, groups: &mut [Workgroup]) -> &mut HeldWave {
        &mut groups[self.group].waves[self.index]
    }
}

/// Returns the end of the next step, and makes `members` of the `coming` waves that begin before it.
fn plan_step(limit: i64, groups: &[Workgroup], coming: &mut Vec<Member>, members: &mut Vec<Member>) -> i64 {
    let own_end = |member: &Member| member.wave(groups).time_for_issues(STEP_ISSUES).unwrap_or(limit);
    let mut end = members.iter().map(own_end).fold(limit, i64::min);
    while let Some(member) = coming.pop_if(|member| member.wave(groups).life.start < end) {
        end = end.min(own_end(&member));
        members.push(member);
    }
    // Instructions that issue together run in this order.
    members.sort_by_key(|member| (member.group, member.index));
    end
}

/// Charges the part of a stay at a barrier in which a wave had not yet arrived to what made that wave late.
#[inline(never)]
fn follow_barrier(group: &Workgroup, wave: &HeldWave, stay: Span, labels: &mut Labels) {
    let number = wave.barriers.partition_point(|barrier| barrier.span.end <= stay.start);
    let Some(meeting) = group.meetings.get(number) else { return };
    let waiting = Span::new(stay.start, stay.end.min(meeting.approach.end));
    let mut stretches = labels.via_barrier();
    meeting.share_out(&group.waves[meeting.late], waiting.cycles(), |cycles, charge| {
        stretches.add(cycles, charge)
    });
}
