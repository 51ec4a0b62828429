//! Adds what one wave tells by itself.

use att_model::{CodeIndex, Wave};

use super::selected::{LoopRun, SelectedPart};
use super::tally::Tally;
use crate::{Class, Iteration, Model, Span, Timeline};

impl Tally {
    pub(super) fn add_wave(
        &mut self,
        model: &Model,
        wave: &Wave,
        timeline: &Timeline,
    ) -> Option<SelectedPart> {
        // A wave that resumes after a context switch has no entry row.
        let first_row = timeline
            .records
            .all()
            .find_map(|(_, stretch)| stretch.iter().find_map(|record| record.code.get()));
        let entry_row = first_row.filter(|row| model.forest.roots.binary_search(row).is_ok());
        self.count(wave, timeline, entry_row.map(|row| CodeIndex(row as u32)));
        let span = model.chosen_span(wave, timeline)?;
        let records = timeline.records_within(span);
        self.lives.add(span.cycles());
        if model.scope.follows_waves() {
            let key = wave.key;
            self.chosen.entry((key.shader_engine, wave.cu, key.simd, key.slot)).or_default().push(span);
        }
        self.add_entries(timeline, span, entry_row.is_some());

        // Where no loop is the focus, the whole wave counts as one iteration of it.
        let whole = Iteration { loop_id: self.loops.len() - 1, number: 0, span, records, full: true };
        let full =
            timeline.iterations.iter().filter(|iteration| iteration.full && span.covers(iteration.span));
        let (mut runs, focus_iterations) =
            self.add_iterations(full.chain(model.focus.is_none().then_some(&whole)));
        runs.iter().for_each(|run| self.add_run(timeline, run));
        let segments = self.add_segments(timeline, &whole, &runs);
        self.waits.add_waits(timeline, &whole.records, &focus_iterations);
        if let Some(first) = focus_iterations.first() {
            timeline.slices.each(first.span, |_, cycles, charge| {
                self.first_iteration_gaps += if charge.class() == Class::Gap { cycles } else { 0 };
            });
        }
        let samples = focus_iterations
            .iter()
            .filter_map(|iteration| {
                Some((iteration.span, self.samples.offer(wave.key, iteration, timeline)?))
            })
            .collect();
        runs.sort_by_key(|run| run.span.start);
        runs.reverse();
        Some(SelectedPart {
            segments,
            runs,
            samples,
            iterations: focus_iterations.len() as u64,
            iteration_cycles: focus_iterations.iter().map(|iteration| iteration.span.cycles()).sum(),
        })
    }

    fn count(&mut self, wave: &Wave, timeline: &Timeline, entry_row: Option<CodeIndex>) {
        let waves = &mut self.waves;
        waves.count += 1;
        if waves.first.is_none_or(|(first, _)| wave.key < first) {
            waves.first = Some((wave.key, timeline.span));
        }
        waves.entry_rows.extend(entry_row);
        waves.instructions += timeline.records.len() as u64 - timeline.context_switches;
        waves.unresolved += timeline.unresolved;
        waves.mismatched += timeline.mismatched;
        waves.truncated += u64::from(timeline.truncated);
        waves.context_switches += timeline.context_switches;
        for (_, issues) in timeline.matrix.all() {
            for issue in issues.iter() {
                match issue.cycles {
                    Some(cycles) => waves.matrix_cycles += u64::from(cycles),
                    None => waves.unknown_matrix = Some(timeline.records.at(issue.record).code),
                }
            }
        }
    }

    /// Splits the wave's time into prologue, loops and epilogue. Only a wave whose start was traced
    /// (`started`) has a prologue, and only one that was followed to its end an epilogue.
    fn add_entries(&mut self, timeline: &Timeline, chosen: Span, started: bool) {
        let life = timeline.span;
        let switched_out = timeline.records.rest.last().is_some_and(|last| last.code == CodeIndex::NONE);
        let finished = !timeline.truncated && !switched_out && timeline.resolved_until == life.end;
        let before =
            |stay: Span| if started { Span::new(life.start, stay.start).clip(chosen).cycles() } else { 0 };
        let after =
            |stay: Span| if finished { Span::new(stay.end, life.end).clip(chosen).cycles() } else { 0 };
        let mut stays = vec![None; self.loops.len()];
        let (mut outermost, mut in_loops) = (None, 0);
        for entry in &timeline.entries {
            let cycles = entry.span.clip(chosen).cycles();
            if entry.outermost {
                widen(&mut outermost, entry.span);
                in_loops += cycles;
            }
            if cycles > 0 {
                let tally = &mut self.loops[entry.loop_id];
                tally.trips.add(entry.trips.into());
                tally.cut_short |= entry.cut_short || !started;
                tally.cycles += cycles;
                widen(&mut stays[entry.loop_id], entry.span);
            }
        }
        for (tally, stay) in self.loops.iter_mut().zip(stays) {
            let Some(stay) = stay else { continue };
            tally.waves += 1;
            tally.started_waves += u64::from(started);
            tally.finished_waves += u64::from(finished);
            tally.prologue += before(stay);
            tally.epilogue += after(stay);
        }
        let (prologue, epilogue) = outermost.map_or((0, 0), |stay| (before(stay), after(stay)));
        let time = &mut self.time;
        time.total += chosen.cycles();
        time.prologue += prologue;
        time.loops += in_loops;
        time.epilogue += epilogue;
        time.other += chosen.cycles() - prologue - in_loops - epilogue;
    }

    /// Gives the runs of all loops, and the iterations of the focus.
    fn add_iterations<'a>(
        &mut self,
        full: impl Iterator<Item = &'a Iteration>,
    ) -> (Vec<LoopRun>, Vec<&'a Iteration>) {
        let (mut runs, mut focus_iterations) = (Vec::<LoopRun>::new(), Vec::new());
        let mut last_runs = vec![usize::MAX; self.loops.len()];
        for iteration in full {
            let Iteration { loop_id, span, ref records, .. } = *iteration;
            match runs.get_mut(last_runs[loop_id]) {
                // In a recursive function, an iteration can hold others of the same loop.
                Some(run) if records.start < run.records.end => continue,
                Some(run) if records.start == run.records.end => {
                    (run.span.end, run.records.end) = (span.end, records.end);
                }
                _ => {
                    last_runs[loop_id] = runs.len();
                    runs.push(LoopRun { loop_id, span, records: records.clone() });
                }
            }
            self.loops[loop_id].lengths.add(span.cycles());
            if loop_id == self.focus_id {
                focus_iterations.push(iteration);
            }
        }
        (runs, focus_iterations)
    }

    fn add_run(&mut self, timeline: &Timeline, run: &LoopRun) {
        let tally = &mut self.loops[run.loop_id];
        let matrix_before = |record| timeline.matrix.partition_point(|issue| issue.record < record) as u64;
        tally.instructions += run.records.len() as u64;
        tally.matrix_instructions += matrix_before(run.records.end) - matrix_before(run.records.start);
        if run.loop_id != self.focus_id {
            let slices = &timeline.slices;
            slices.add_by_class(&mut slices.position(run.span.start), run.span, &mut tally.wave);
        }
    }

    /// Adds the hits and cycles of the chosen part of a wave, in segments that are inside or outside the focus.
    fn add_segments(
        &mut self,
        timeline: &Timeline,
        chosen: &Iteration,
        runs: &[LoopRun],
    ) -> Vec<(Span, bool)> {
        let (focus, mut segments, mut position) = (self.focus_id, Vec::new(), 0);
        let (mut start, mut first) = (chosen.span.start, chosen.records.start);
        let mut add_until = |end: i64, record: u32, in_focus: bool| {
            let (hits, sums) = match in_focus {
                true => (&mut self.focus_hits, &mut self.focus_cycles),
                false => (&mut self.hits, &mut self.cycles),
            };
            let (segment, record) = (Span::new(start, end), record.max(first));
            for (_, stretch) in timeline.records.stretches(first as usize..record as usize) {
                stretch.iter().for_each(|record| hits[record.code] += 1);
            }
            timeline.slices.resume(&mut position, segment, |_, cycles, charge| sums.add(charge, cycles));
            segments.push((segment, in_focus));
            (start, first) = (end, record);
        };
        for run in runs.iter().filter(|run| run.loop_id == focus) {
            add_until(run.span.start, run.records.start, false);
            add_until(run.span.end, run.records.end, true);
        }
        add_until(chosen.span.end, chosen.records.end, false);
        segments
    }
}

/// Extends `all` to the end of a later stay.
fn widen(all: &mut Option<Span>, stay: Span) {
    *all = Some(Span::new(all.unwrap_or(stay).start, stay.end));
}
