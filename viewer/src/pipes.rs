//! When each SIMD's matrix pipe is busy. Waves that the page leaves out count too.

use std::collections::BTreeMap;

use att_analysis::{MatrixIssue, MatrixPipe, Span};
use att_model::Wave;
use serde::Serialize;

use crate::pack::Columns;

#[derive(Debug, Serialize)]
pub struct PipeEntry {
    se: u32,
    cu: u8,
    simd: u8,
    /// From the first embedded cycle of the SIMD's waves to the last.
    window: (i64, i64),
    intervals: usize,
}

#[derive(Debug, Default)]
struct Simd {
    issues: Vec<(i64, Option<u32>)>,
    window: Option<Span>,
}

/// Holds one shader engine at a time.
#[derive(Debug, Default)]
pub struct Pipes {
    engine: u32,
    simds: BTreeMap<(u8, u8), Simd>,
    entries: Vec<PipeEntry>,
}

impl Pipes {
    pub fn add(&mut self, wave: &Wave, matrix: &[MatrixIssue], shown: Option<Span>, columns: &mut Columns) {
        if wave.key.shader_engine != self.engine {
            self.pack_engine(columns);
            self.engine = wave.key.shader_engine;
        }
        let simd = self.simds.entry((wave.cu, wave.key.simd)).or_default();
        simd.issues.extend(matrix.iter().map(|instruction| (instruction.issue, instruction.cycles)));
        let both = [simd.window, shown].into_iter().flatten();
        simd.window = both.reduce(Span::hull);
    }

    pub fn finish(mut self, columns: &mut Columns) -> Vec<PipeEntry> {
        self.pack_engine(columns);
        self.entries
    }

    fn pack_engine(&mut self, columns: &mut Columns) {
        for ((cu, simd), Simd { issues, window }) in std::mem::take(&mut self.simds) {
            let Some(window) = window else { continue };
            let Some(busy) = busy_spans(issues, window) else { continue };
            let mut time = 0;
            for span in &busy {
                columns.pipe_idle.push(span.start - time);
                columns.pipe_busy.push(span.end - span.start);
                time = span.end;
            }
            let window = (window.start, window.end);
            self.entries.push(PipeEntry { se: self.engine, cu, simd, window, intervals: busy.len() });
        }
    }
}

/// `None` without matrix instructions, or with one whose cycles are unknown.
fn busy_spans(mut issues: Vec<(i64, Option<u32>)>, window: Span) -> Option<Vec<Span>> {
    if issues.is_empty() || issues.iter().any(|(_, cycles)| cycles.is_none()) {
        return None;
    }
    issues.retain(|&(issue, _)| issue < window.end);
    // Those of each wave are in order already, which only the stable sort makes use of.
    issues.sort_by_key(|&(issue, _)| issue);
    let mut pipe = MatrixPipe::default();
    let mut busy: Vec<Span> = Vec::new();
    for &(issue, cycles) in &issues {
        let span = pipe.run(issue, cycles?).clip(window);
        match busy.last_mut() {
            _ if span.cycles() == 0 => {}
            Some(last) if last.end == span.start => last.end = span.end,
            _ => busy.push(span),
        }
    }
    Some(busy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn queued_instructions_make_one_span_and_an_unknown_one_makes_none() {
        let issues = vec![(100, Some(16)), (1, Some(16)), (0, Some(16))];
        assert_eq!(busy_spans(issues, Span::new(0, 110)), Some(vec![Span::new(0, 32), Span::new(100, 110)]));
        assert_eq!(busy_spans(vec![(0, Some(16)), (20, None)], Span::ALL), None);
    }
}
