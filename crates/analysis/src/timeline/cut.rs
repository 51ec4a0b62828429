//! Labels every cycle of a wave. `docs/metrics.md` gives the rules.

use std::sync::Arc;

use att_model::{BlockStore, Category, CodeIndex, Instruction, LongList};

use super::queues::{Queues, Retired};
use super::slices::{Batch, Writer};
use super::{MatrixIssue, Slice, Timeline, Wait};
use crate::isa::memory::Counts;
use crate::isa::{Op, Program};
use crate::{Class, Span};

/// A wait that passes in this many cycles did not stall.
const ISSUE_CYCLES: i64 = 4;
/// What a taken branch costs on gfx9.
const BRANCH_BUBBLE: i64 = 16;

impl Timeline {
    /// Once it has its records, fills everything but the loops. `store` is that of a packed wave.
    /// `lds_latency` splits a wait for both LDS and vector memory.
    pub(crate) fn cut(&mut self, store: Option<&Arc<BlockStore>>, program: &Program, lds_latency: u64) {
        let begin = self.span.start;
        self.waits.clear();
        self.matrix.clear();
        self.barriers.clear();
        (self.unresolved, self.mismatched, self.context_switches) = (0, 0, 0);
        self.resolved_until = self.span.end;
        let last = self.records.rest.last();
        let ends = last.is_some_and(|last| matches!(program.op(last.code), Op::End | Op::Unresolved));
        self.truncated |= !ends;

        let (records, mut slices) = (std::mem::take(&mut self.records), std::mem::take(&mut self.slices));
        let mut batch: Batch = [0; _];
        let cutter = Cutter {
            timeline: self,
            records: &records,
            slices: Writer::new(&mut slices, &mut batch, begin),
            queues: &mut Queues::new(),
            retired: &mut Vec::new(),
            lds_latency: lds_latency as i64,
        };
        cutter.run(program, store);
        (self.records, self.slices) = (records, slices);
    }
}

/// The class of the cycles in which an instruction of that kind cannot issue.
#[inline(always)]
fn stall_class(category: Category) -> Class {
    match category {
        Category::VMEM | Category::FLAT => Class::VmemQueue,
        Category::LDS => Class::LdsQueue,
        _ => Class::AluStall,
    }
}

/// It holds only numbers and references, and all its methods are inlined, so that the writer stays in registers.
struct Cutter<'a> {
    timeline: &'a mut Timeline,
    records: &'a LongList<Instruction>,
    slices: Writer<'a>,
    queues: &'a mut Queues,
    retired: &'a mut Vec<Retired>,
    lds_latency: i64,
}

impl Cutter<'_> {
    #[inline(always)]
    fn run(mut self, program: &Program, store: Option<&Arc<BlockStore>>) {
        let (records, end) = (self.records, self.timeline.span.end);
        if let Some(first) = records.get(0) {
            self.slices.advance(first.time, Class::Start, first.code);
        }
        for (first, stretch) in records.all() {
            let stretch = &*stretch;
            let after = records.get(first + stretch.len()).map_or(end, |following| following.time);
            for (offset, record) in stretch.iter().enumerate() {
                let next = stretch.get(offset + 1).map_or(after, |following| following.time);
                self.slices.make_room();
                match program.op(record.code) {
                    Op::Plain => self.issue(record, next),
                    op => self.record((first + offset) as u32, record, op, next),
                }
                if record.category == Category::JUMP {
                    self.branch_delay(record, records.get(first + offset + 1), program);
                }
            }
            if let Some(store) = store {
                self.slices.pack(store);
                self.timeline.waits.pack(store);
                self.timeline.matrix.pack(store);
            }
        }
        self.slices.advance(end, Class::Unknown, CodeIndex::NONE);
        self.slices.flush();
    }

    #[inline(always)]
    fn record(&mut self, index: u32, record: &Instruction, op: Op, next: i64) {
        let timeline = &mut *self.timeline;
        match op {
            Op::Plain | Op::Call | Op::Jump => self.issue(record, next),
            Op::Matrix(cycles) => {
                timeline.mismatched +=
                    u64::from(!matches!(record.category, Category::VALU | Category::PENDING));
                let cycles = cycles.map(u32::from);
                timeline.matrix.rest.push(MatrixIssue { record: index, issue: record.issue(), cycles });
                self.issue(record, next);
            }
            Op::Memory(access) => {
                timeline.mismatched += u64::from(record.category == Category::VALU);
                self.queues.push(access, index);
                self.issue(record, next);
            }
            Op::Wait(counts) => {
                timeline.mismatched += u64::from(record.category == Category::VALU);
                self.wait(index, record, counts, next);
            }
            Op::Barrier => {
                let span = Span::new(self.slices.cursor, next.max(self.slices.cursor));
                timeline.barriers.push(Slice { span, class: Class::Barrier, code: record.code });
                self.slices.advance(next, Class::Barrier, record.code);
            }
            Op::BarrierSignal => self.slices.advance(next, Class::Barrier, record.code),
            Op::Nop(cycles) => self.nop(index, record, cycles.into(), next),
            Op::Sleep => {
                self.slices.advance(record.time, Class::Gap, record.code);
                self.slices.advance(record.end().min(next), Class::Nop, record.code);
            }
            Op::End => {
                // A wave cannot end before its last access is done.
                let access = self.queues.youngest_vector_access().map(|at| self.records.at(at));
                self.slices.advance(next, Class::Drain, access.unwrap_or(*record).code);
            }
            Op::Unresolved => {
                if record.category == Category::CONTEXT {
                    timeline.context_switches += 1;
                } else {
                    timeline.unresolved += 1;
                    timeline.resolved_until = timeline.resolved_until.min(record.time);
                    self.queues.lose_track();
                }
                self.slices.advance(next, Class::Unknown, CodeIndex::NONE);
            }
        }
    }

    /// The time from a taken branch to the instruction after it is the branch's work.
    #[inline(always)]
    fn branch_delay(&mut self, branch: &Instruction, following: Option<Instruction>, program: &Program) {
        let end = self.timeline.span.end;
        let until = match following {
            None => end,
            // `s_endpgm` is recorded only once the wave's stores are done.
            Some(last) if program.op(last.code) == Op::End => {
                last.time.min(self.slices.cursor + BRANCH_BUBBLE)
            }
            // On gfx9, an instruction that uses no pipe absorbs the delay.
            Some(absorber) if program.gfxip == 9 && absorber.category == Category::IMMED => {
                (absorber.time + BRANCH_BUBBLE).min(absorber.end() - ISSUE_CYCLES).min(end).max(absorber.time)
            }
            Some(following) => following.time,
        };
        self.slices.advance(until, Class::Work, branch.code);
    }

    /// An `s_nop` costs the `cycles` that it asks for. Before those, it waited for the access in front of it
    /// to leave, or for nothing that the trace names.
    #[inline(always)]
    fn nop(&mut self, index: u32, record: &Instruction, cycles: i64, next: i64) {
        let end = record.end().min(next);
        let previous = index.checked_sub(1).map(|previous| self.records.at(previous));
        match previous.map(|previous| (stall_class(previous.category), previous.code)) {
            None | Some((Class::AluStall, _)) => self.slices.advance(end - cycles, Class::Gap, record.code),
            Some((queue, access)) => self.slices.advance(end - cycles, queue, access),
        }
        self.slices.advance(end, Class::Nop, record.code);
    }

    #[inline(always)]
    fn issue(&mut self, record: &Instruction, next: i64) {
        let class = stall_class(record.category);
        let issue = if record.category == Category::IMMED { record.time } else { record.issue() };
        self.slices.advance(record.time, Class::Gap, record.code);
        self.slices.advance(issue.min(next), class, record.code);
        self.slices.advance(record.end().min(next), Class::Work, record.code);
    }

    #[inline(always)]
    fn wait(&mut self, index: u32, record: &Instruction, counts: Counts, next: i64) {
        let arrival = self.slices.cursor;
        self.slices.advance(record.time, Class::Gap, record.code);
        let end = record.end().min(next);
        let stalled = end - self.slices.cursor > ISSUE_CYCLES;
        self.queues.wait(counts, self.retired);
        let (parts, estimated) = self.parts(end);
        for &(retired, until) in parts.iter().flatten() {
            let start = self.slices.cursor;
            self.slices.advance(if stalled { until } else { start }, retired.class, record.code);
            let issue = retired.culprit.map(|culprit| self.records.at(culprit).issue());
            let since_issue = |time: i64| issue.map_or(0, |issue| (time - issue).max(0) as u64);
            self.timeline.waits.rest.push(Wait {
                record: index,
                culprit: retired.culprit,
                class: retired.class,
                retired: retired.operations,
                stall: (self.slices.cursor - start) as u64,
                distance: since_issue(arrival),
                latency: since_issue(until),
                estimated,
            });
        }
        self.slices.advance(end, if stalled { Class::Gap } else { Class::Work }, record.code);
    }

    /// What the wait waited for and until when, and whether that split is an estimate.
    #[inline(always)]
    fn parts(&self, end: i64) -> ([Option<(Retired, i64)>; 2], bool) {
        match self.retired[..] {
            [] => ([None, None], false),
            [only] => ([Some((only, end)), None], false),
            [lds @ Retired { class: Class::WaitLds, culprit: Some(read), .. }, vector]
                if vector.class == Class::WaitVmem =>
            {
                let returned = self.records.at(read).issue() + self.lds_latency;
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
