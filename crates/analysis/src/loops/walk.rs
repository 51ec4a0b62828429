//! Follows one wave into and out of loops.

use att_model::Category;

use super::forest::Forest;
use crate::isa::{Op, Program};
use crate::{Entry, Iteration, Span, Timeline};

/// A wave's visit of a loop's header.
#[derive(Clone, Copy)]
struct Visit {
    time: i64,
    record: u32,
    /// How often the wave had been there before.
    number: u32,
}

/// A loop that the wave is in.
struct OpenLoop {
    loop_id: usize,
    entered: i64,
    trips: u32,
    last_visit: Visit,
    /// The wave's context was switched since then.
    switched: bool,
}

struct Walker<'a> {
    entries: &'a mut Vec<Entry>,
    iterations: &'a mut Vec<Iteration>,
    open: Vec<OpenLoop>,
    visits: Vec<u32>,
    time: i64,
    record: u32,
}

impl Forest {
    /// Fills the timeline's entries and iterations.
    pub fn walk(&self, timeline: &mut Timeline, program: &Program) {
        let Timeline { records, entries, iterations, span, resolved_until, .. } = timeline;
        entries.clear();
        iterations.clear();
        if self.loops.is_empty() {
            return;
        }
        let visits = vec![0; self.loops.len()];
        let mut walker =
            Walker { entries, iterations, open: Vec::new(), visits, time: span.start, record: 0 };
        // Each call's row, and how many loops were open: the callee runs inside them.
        let mut calls: Vec<(usize, usize)> = Vec::new();
        let mut after_jump = false;
        // The loop whose plain rows change nothing, as they do not at nearly every instruction.
        let mut settled_in = None;
        for (first, stretch) in records.all() {
            for (record, index) in stretch.iter().zip(first as u32..) {
                if settled_in.is_some()
                    && self.plain_in(record.code) == settled_in
                    && record.time < *resolved_until
                {
                    continue;
                }
                (walker.time, walker.record) = (walker.time.max(record.time), index);
                settled_in = self.plain_in(record.code);
                match record.code.get() {
                    None if record.category == Category::CONTEXT => {
                        walker.open.iter_mut().for_each(|open| open.switched = true);
                    }
                    Some(row) if record.time < *resolved_until => {
                        if after_jump {
                            calls.pop_if(|(call, _)| program.resumes(*call, row));
                        }
                        walker.step(self, row, calls.last().map_or(0, |&(_, open)| open));
                        let op = program.op(record.code);
                        after_jump = matches!(op, Op::Jump);
                        if matches!(op, Op::Call) {
                            calls.push((row, walker.open.len()));
                        }
                    }
                    _ => return walker.cut_off(),
                }
            }
        }
        walker.time = records.rest.last().map_or(walker.time, |last| last.time.max(walker.time));
        walker.record = records.len() as u32;
        walker.cut_off();
    }
}

impl Walker<'_> {
    #[inline]
    fn step(&mut self, forest: &Forest, row: usize, callers_loops: usize) {
        while self.current_loop(callers_loops).is_some_and(|id| !forest.contains(id, row)) {
            self.leave(false);
        }
        let Some(loop_id) = forest.innermost(row).filter(|&id| forest.loops[id].header == row) else {
            return;
        };
        let last_visit = Visit { time: self.time, record: self.record, number: self.visits[loop_id] };
        self.visits[loop_id] += 1;
        let mut next = OpenLoop { loop_id, entered: self.time, trips: 1, last_visit, switched: false };
        if self.current_loop(callers_loops) == Some(loop_id)
            && let Some(open) = self.open.pop()
        {
            self.end_pass(&open, !open.switched);
            (next.entered, next.trips) = (open.entered, open.trips + 1);
        }
        self.open.push(next);
    }

    /// The innermost loop that the running function has entered. The first `callers_loops` are not its own.
    #[inline]
    fn current_loop(&self, callers_loops: usize) -> Option<usize> {
        self.open[callers_loops..].last().map(|open| open.loop_id)
    }

    fn cut_off(&mut self) {
        while !self.open.is_empty() {
            self.leave(true);
        }
    }

    fn end_pass(&mut self, open: &OpenLoop, full: bool) {
        let Visit { time: start, record: first, number } = open.last_visit;
        let span = Span::new(start, self.time);
        self.iterations.push(Iteration {
            loop_id: open.loop_id,
            number,
            span,
            records: first..self.record,
            full,
        });
    }

    fn leave(&mut self, cut_short: bool) {
        let Some(open) = self.open.pop() else { return };
        self.end_pass(&open, false);
        let OpenLoop { loop_id, entered, trips, .. } = open;
        let span = Span::new(entered, self.time);
        self.entries.push(Entry { loop_id, span, trips, outermost: self.open.is_empty(), cut_short });
    }
}
