//! The chosen part of one wave, with what the analysis knows of it.

use att_analysis::{Iteration, Span, Timeline, Wait};
use att_model::{Category, CodeRow, CodeTable, Instruction, Wave, WaveState};

/// A wave, and the cycles of it that are exported.
#[derive(Debug, Clone, Copy)]
pub struct Excerpt<'a> {
    pub wave: &'a Wave,
    pub code: &'a CodeTable,
    pub window: Span,
}

/// An instruction record.
#[derive(Debug, Clone, Copy)]
pub struct Step<'a> {
    /// Its position in the whole wave.
    pub index: usize,
    pub record: &'a Instruction,
    pub row: Option<&'a CodeRow>,
    /// The cycles before it in which nothing ran, as the stats CSV counts them; unknown without a PC.
    pub idle: Option<i64>,
}

impl<'a> Excerpt<'a> {
    /// The instructions that start in the window.
    pub fn steps(self) -> impl Iterator<Item = Step<'a>> {
        let mut busy_until = self.wave.begin;
        let all = self.wave.instructions.iter().enumerate().map(move |(index, record)| {
            let row = self.code.row(record.code);
            let idle = row.map(|_| record.idle_before(&mut busy_until));
            Step { index, record, row, idle }
        });
        all.filter(move |step| self.window.contains(step.record.time))
    }

    /// The line of code of the instruction at that position in the wave.
    pub fn row(self, position: usize) -> Option<&'a CodeRow> {
        self.code.row(self.wave.instructions.get(position)?.code)
    }

    /// The wave's states, clipped to the window. Those of no length are left out.
    pub fn states(self) -> impl Iterator<Item = (WaveState, Span)> {
        let mut time = self.wave.begin;
        let all = self.wave.timeline.iter().map(move |entry| {
            let start = time;
            time = time.saturating_add(entry.duration.into());
            (entry.state, Span::new(start, time).clip(self.window))
        });
        all.filter(|(_, span)| span.cycles() > 0)
    }

    /// The wave's life, clipped to the window.
    pub fn life(self) -> Span {
        Span::new(self.wave.begin, self.wave.end).clip(self.window)
    }

    /// Whether any of the wave lies in the window.
    pub fn is_visible(self) -> bool {
        overlaps(Span::new(self.wave.begin, self.wave.end), self.window) || self.steps().next().is_some()
    }
}

fn overlaps(span: Span, window: Span) -> bool {
    window.contains(span.start) || span.clip(window).cycles() > 0
}

/// A pass through a loop.
#[derive(Debug, Clone, Copy)]
pub struct NestedIteration<'a> {
    pub iteration: &'a Iteration,
    /// How many loops lie around it.
    pub depth: u32,
    /// The positions of its first instruction, and of the one after its last.
    pub first: usize,
    pub end: usize,
}

/// A wait, with the positions in the wave of itself and of the load that it waited for.
#[derive(Debug, Clone, Copy)]
pub struct LinkedWait<'a> {
    pub facts: &'a Wait,
    pub wait: usize,
    pub load: Option<usize>,
}

/// The loops and waits in an excerpt.
#[derive(Debug)]
pub struct LoopsAndWaits<'a> {
    /// By their starts, outer ones first.
    pub iterations: Vec<NestedIteration<'a>>,
    /// In the order of the waits.
    pub waits: Vec<LinkedWait<'a>>,
}

impl<'a> LoopsAndWaits<'a> {
    pub fn new(excerpt: Excerpt<'_>, timeline: &'a Timeline) -> Self {
        let instructions = &excerpt.wave.instructions;
        let positions = positions(instructions, timeline.records());
        let position = |record: u32| positions[record as usize];

        // The timeline lists inner iterations before the one around them. Reversed, a stable sort puts
        // the outer one first where both start at the same instruction.
        let mut iterations = Vec::new();
        for iteration in timeline.iterations.iter().rev() {
            if overlaps(iteration.span, excerpt.window) {
                let (first, end) = (position(iteration.records.start), position(iteration.records.end));
                iterations.push(NestedIteration { iteration, depth: 0, first, end });
            }
        }
        iterations.sort_by_key(|nested| nested.first);
        let mut open_ends = Vec::new();
        for nested in &mut iterations {
            while open_ends.pop_if(|end| *end <= nested.first).is_some() {}
            nested.depth = open_ends.len() as u32;
            open_ends.push(nested.end);
        }

        let mut waits = Vec::new();
        for facts in timeline.waits() {
            let wait = position(facts.record);
            if excerpt.window.contains(instructions[wait].time) {
                waits.push(LinkedWait { facts, wait, load: facts.culprit.map(position) });
            }
        }
        Self { iterations, waits }
    }

    /// Gives the innermost iteration around each position. Ask for them in ascending order.
    pub fn innermost(&self) -> impl FnMut(usize) -> Option<&'a Iteration> {
        let (mut coming, mut open) = (self.iterations.iter().peekable(), Vec::<&NestedIteration<'_>>::new());
        move |position| {
            while let Some(nested) = coming.next_if(|nested| nested.first <= position) {
                open.push(nested);
            }
            while open.pop_if(|nested| nested.end <= position).is_some() {}
            open.last().map(|nested| nested.iteration)
        }
    }
}

/// The position of each of the analysis's records among the wave's instructions, and then their
/// number. They differ because the analysis merges the two halves of a gfx9 barrier.
fn positions(instructions: &[Instruction], records: &[Instruction]) -> Vec<usize> {
    let mut positions = Vec::with_capacity(records.len() + 1);
    let mut position = 0;
    for record in records {
        positions.push(position);
        let merged =
            (instructions[position].category, record.category) == (Category::MESSAGE, Category::IMMED);
        position += 1 + usize::from(merged);
    }
    positions.push(position);
    positions
}
