//! Labels every cycle of a wave. `docs/metrics.md` gives the rules.

use att_model::{Category, CodeIndex, Instruction, Wave};

use super::queues::{Queues, Retired};
use super::{MatrixIssue, Slice, Slices, Timeline, Wait};
use crate::isa::memory::Counts;
use crate::isa::{Op, Program};
use crate::{Class, Span};

/// A wait that passes in this many cycles did not stall.
const ISSUE_CYCLES: i64 = 4;
/// What a taken branch costs on gfx9.
const BRANCH_BUBBLE: i64 = 16;

impl Timeline {
    /// Fills everything but the loops. `lds_latency` splits a wait for both LDS and vector memory.
    pub(crate) fn cut(&mut self, wave: &Wave, program: &Program, lds_latency: u64) {
        let begin = wave.begin.clamp(Span::ALL.start, Span::ALL.end);
        self.span = Span::new(begin, wave.end.clamp(begin, begin + Slices::MAX_CYCLES));
        self.merge_records(wave, program);
        self.slices.restart(begin);
        self.waits.clear();
        self.matrix.clear();
        self.barriers.clear();
        (self.unresolved, self.mismatched, self.context_switches) = (0, 0, 0);
        self.resolved_until = self.span.end;
        let ends =
            self.records.last().is_some_and(|last| matches!(program.op(last.code), Op::End | Op::Unresolved));
        self.truncated = wave.truncated || !ends || self.span.end < wave.end;

        let lds_latency = lds_latency as i64;
        let mut cutter =
            Cutter { timeline: self, cursor: begin, queues: Queues::new(), retired: Vec::new(), lds_latency };
        cutter.run(program);
    }

    fn merge_records(&mut self, wave: &Wave, program: &Program) {
        self.records.clear();
        self.records.reserve(wave.instructions.len());
        for record in &wave.instructions {
            let op = program.op(record.code);
            let time = record.time.max(self.span.start).min(self.span.end);
            let code = if matches!(op, Op::Unresolved) { CodeIndex::NONE } else { record.code };
            let record = Instruction { time, code, ..*record };
            if matches!(op, Op::Barrier)
                && record.category == Category::IMMED
                && let Some(entry) = self.records.last_mut()
                && (entry.code, entry.category) == (code, Category::MESSAGE)
            {
                entry.duration = (record.end() - entry.time).clamp(0, i32::MAX.into()) as i32;
                (entry.stall, entry.category) = (entry.duration as u32, Category::IMMED);
            } else {
                self.records.push(record);
            }
        }
    }
}

struct Cutter<'a> {
    timeline: &'a mut Timeline,
    /// The end of the last slice.
    cursor: i64,
    queues: Queues,
    retired: Vec<Retired>,
    lds_latency: i64,
}

impl Cutter<'_> {
    fn run(&mut self, program: &Program) {
        let end = self.timeline.span.end;
        if let Some(&first) = self.timeline.records.first() {
            self.advance(first.time, Class::Start, first.code);
        }
        let mut taken_branch = None;
        for index in 0..self.timeline.records.len() {
            let record = self.timeline.records[index];
            let next = self.timeline.records.get(index + 1).map_or(end, |next| next.time);
            if let Some(branch) = taken_branch.take()
                && program.gfxip == 9
                && record.category == Category::IMMED
            {
                let bubble_end = (record.time + BRANCH_BUBBLE).min(record.end() - ISSUE_CYCLES);
                self.advance(bubble_end.min(end), Class::Work, branch);
            }
            self.record(index as u32, record, program.op(record.code), next);
            if record.category == Category::JUMP {
                self.advance(next, Class::Work, record.code);
                taken_branch = Some(record.code);
            }
        }
        self.advance(end, Class::Unknown, CodeIndex::NONE);
    }

    #[inline]
    fn advance(&mut self, to: i64, class: Class, code: CodeIndex) {
        if to > self.cursor {
            self.cursor = to;
            self.timeline.slices.push(to, class, code);
        }
    }

    #[inline]
    fn record(&mut self, index: u32, record: Instruction, op: Op, next: i64) {
        match op {
            Op::Plain | Op::Call | Op::Jump => self.issue(record, next),
            Op::Matrix(cycles) => {
                self.timeline.mismatched +=
                    u64::from(!matches!(record.category, Category::VALU | Category::PENDING));
                let cycles = cycles.map(u32::from);
                self.timeline.matrix.push(MatrixIssue { record: index, issue: record.issue(), cycles });
                self.issue(record, next);
            }
            Op::Memory(access) => {
                self.timeline.mismatched += u64::from(record.category == Category::VALU);
                self.queues.push(access, index);
                self.issue(record, next);
            }
            Op::Wait(counts) => self.wait(index, record, counts, next),
            Op::Barrier => {
                let span = Span::new(self.cursor, next.max(self.cursor));
                self.timeline.barriers.push(Slice { span, class: Class::Barrier, code: record.code });
                self.advance(next, Class::Barrier, record.code);
            }
            Op::BarrierSignal => self.advance(next, Class::Barrier, record.code),
            Op::Nop => {
                self.advance(record.time, Class::Gap, record.code);
                self.advance(record.end().min(next), Class::Nop, record.code);
            }
            Op::End => self.advance(next, Class::Drain, record.code),
            Op::Unresolved => {
                if record.category == Category::CONTEXT {
                    self.timeline.context_switches += 1;
                } else {
                    self.timeline.unresolved += 1;
                    self.timeline.resolved_until = self.timeline.resolved_until.min(record.time);
                    self.queues.lose_track();
                }
                self.advance(next, Class::Unknown, CodeIndex::NONE);
            }
        }
    }

    #[inline]
    fn issue(&mut self, record: Instruction, next: i64) {
        self.advance(record.time, Class::Gap, record.code);
        if record.stall > 0 && record.category != Category::IMMED {
            let class = match record.category {
                Category::VMEM | Category::FLAT => Class::VmemQueue,
                Category::LDS => Class::LdsQueue,
                _ => Class::AluStall,
            };
            self.advance(record.issue().min(next), class, record.code);
        }
        self.advance(record.end().min(next), Class::Work, record.code);
    }

    fn wait(&mut self, index: u32, record: Instruction, counts: Counts, next: i64) {
        self.timeline.mismatched += u64::from(record.category == Category::VALU);
        let arrival = self.cursor;
        self.advance(record.time, Class::Gap, record.code);
        let end = record.end().min(next);
        let stalled = end - self.cursor > ISSUE_CYCLES;
        self.queues.wait(counts, &mut self.retired);
        let (parts, estimated) = self.parts(end);
        for (retired, until) in parts.into_iter().flatten() {
            let start = self.cursor;
            if stalled {
                self.advance(until, retired.class, record.code);
            }
            let issue = retired.culprit.map(|culprit| self.timeline.records[culprit as usize].issue());
            let since_issue = |time: i64| issue.map_or(0, |issue| Span::new(issue, time).cycles());
            self.timeline.waits.push(Wait {
                record: index,
                culprit: retired.culprit,
                class: retired.class,
                retired: retired.operations,
                stall: (self.cursor - start) as u64,
                distance: since_issue(arrival),
                latency: since_issue(until),
                estimated,
            });
        }
        self.advance(end, if stalled { Class::Gap } else { Class::Work }, record.code);
    }

    /// What the wait waited for and until when, and whether that split is an estimate.
    #[inline]
    fn parts(&self, end: i64) -> ([Option<(Retired, i64)>; 2], bool) {
        match self.retired[..] {
            [] => ([None, None], false),
            [only] => ([Some((only, end)), None], false),
            [lds @ Retired { class: Class::WaitLds, culprit: Some(read), .. }, vector]
                if vector.class == Class::WaitVmem =>
            {
                let returned = self.timeline.records[read as usize].issue() + self.lds_latency;
                ([Some((lds, returned.min(end))), Some((vector, end))], true)
            }
            _ => {
                let mixed = Retired {
                    class: Class::WaitMixed,
                    culprit: self.retired.iter().filter_map(|retired| retired.culprit).max(),
                    operations: self.retired.iter().map(|retired| retired.operations).max().unwrap_or(0),
                };
                ([Some((mixed, end)), None], false)
            }
        }
    }
}
