//! Before and after, as a page.

use att_analysis::{Basis, Change, Diff, Diffs, GroupChange, Interval, LAUNCH_NOISE, Rule, Side, Verdict};
use att_model::thousands;

use crate::headline::{kernel_name, title};
use crate::page::{Page, Table};
use crate::words::{budget_subject, cell, counted, percent, shortened, whole};

pub(crate) fn write(page: &mut Page, diffs: &Diffs, top: usize) {
    for diff in &diffs.kernels {
        heading(page, diff);
        // Sides that were decoded by different rules have no breakdown in common.
        if diff.wave_classes.is_empty() {
            continue;
        }
        budget(page, diff);
        if diff.verdict != Verdict::Unchanged {
            groups(page, diff, top);
        }
        loops(page, diff, top);
        if matches!(diff.verdict, Verdict::Faster | Verdict::Slower) && diffs.run.is_none() {
            page.gap();
            page.sentence(
                "Cycles are not time, as the clock can change: confirm with a benchmark that is not traced.",
            );
        }
    }
    for (names, side) in [(&diffs.only_before, "before"), (&diffs.only_after, "after")] {
        if !names.is_empty() {
            let listed: Vec<_> = names.iter().take(top).map(|name| shortened(name, 60)).collect();
            page.gap();
            page.sentence(&format!("Traced only {side} ({}): {}", names.len(), listed.join(", ")));
        }
    }
}

/// Writes the figures of a basis.
#[derive(Clone, Copy)]
struct Figures(Basis);

impl Figures {
    fn decimals(self) -> usize {
        if self.0 == Basis::CyclesPerMatrixCycle { 3 } else { 1 }
    }

    fn value(self, value: f64) -> String {
        format!("{value:.0$}", self.decimals())
    }

    fn shows(self, value: f64) -> bool {
        self.value(value.abs()) != self.value(0.0)
    }

    fn change(self, Change { before, after, change }: Change) -> [String; 3] {
        let change =
            if self.shows(change) { format!("{change:+.0$}", self.decimals()) } else { self.value(0.0) };
        [self.value(before), self.value(after), change]
    }

    fn unit(self) -> &'static str {
        match self.0 {
            Basis::CyclesPerIteration => "cycles per iteration",
            Basis::CyclesPerMatrixCycle => "cycles per matrix cycle",
            Basis::CyclesPerWave => "cycles per wave",
            Basis::SimdCyclesPerWave => "SIMD cycles per wave",
        }
    }
}

fn heading(page: &mut Page, diff: &Diff) {
    let sides = [&diff.before, &diff.after];
    page.title(&kernel_name(&diff.after.dispatch, 100));
    for (side, name) in sides.into_iter().zip(["Before:", "After: "]) {
        let measured = match side.header_pc {
            Some(pc) => format!("loop {pc}, {}", counted(side.iterations, "iteration")),
            None => counted(side.iterations, "wave"),
        };
        let title = title(&side.dispatch);
        let place = title
            .strip_prefix(&kernel_name(&side.dispatch, 100))
            .unwrap_or(&title)
            .trim()
            .replace("   ", ", ");
        page.sentence(&format!("{name} {place}{}; {measured}", other_dispatches(side)));
    }
    diff.selection.iter().for_each(|part| page.sentence(&format!("All figures cover only {part}.")));
    diff.warnings.iter().for_each(|warning| page.sentence(&format!("Warning: {}.", warning.message)));
    let sentences = verdict(diff);
    page.heading(&sentences[0]);
    sentences[1..].iter().for_each(|sentence| page.sentence(sentence));
}

/// What became of the kernel's other dispatches on that side.
fn other_dispatches(side: &Side) -> String {
    match (&side.dispatch_ids[..], side.traced_dispatches) {
        (_, 1) => String::new(),
        ([earlier @ .., _], traced) if !earlier.is_empty() => {
            let ids: Vec<_> = earlier.iter().map(u64::to_string).collect();
            format!(", averaged with {} ({} of {traced} traced)", ids.join(", "), ids.len() + 1)
        }
        (_, traced) => format!(" (1 of {traced} traced)"),
    }
}

/// Why the verdict is what it is.
fn reason(diff: &Diff) -> String {
    let sides = [&diff.before, &diff.after];
    let [before, after] = sides.map(|side| side.workgroup_means.count);
    let workgroups = format!("{} before and {} after", counted(before, "workgroup"), thousands(after));
    match (diff.verdict, diff.interval) {
        (Verdict::NotComparable, _) => "No verdict: see the warnings.".into(),
        (Verdict::Unchanged, _) => "The two sides have the same mean.".into(),
        (_, None) => {
            format!("There is no noise to judge by, with {workgroups}: trace more launches or engines.")
        }
        (_, Some(Interval { low, high, confidence })) => {
            let mut text = format!(
                "The change is between {low:+.1}% and {high:+.1}% with {:.0}% confidence, from {workgroups}.",
                100.0 * confidence
            );
            if sides.iter().any(|side| side.dispatch_ids.len() == 1) {
                let noise = 100.0 * LAUNCH_NOISE;
                text +=
                    &format!(" Launches are assumed to vary by {noise:.0}%; trace several to measure that.");
            }
            text
        }
    }
}

/// The verdict with its figures, the reason for it, the change of the pipe and of a whole wave, and that of
/// the bound and the findings.
pub fn verdict(diff: &Diff) -> Vec<String> {
    let (figures, sides) = (Figures(diff.basis), [&diff.before, &diff.after]);
    let word = match diff.verdict {
        Verdict::Faster => "Faster",
        Verdict::Slower => "Slower",
        Verdict::Unchanged => "Unchanged",
        Verdict::WithinNoise => "Within noise",
        Verdict::TooFewWorkgroups => "Unproven",
        Verdict::NotComparable => "Not comparable",
    };
    let (before, after) = (figures.value(diff.total.before), figures.value(diff.total.after));
    let verdict = format!("{word}: {before} to {after} {} ({:+.1}%)", figures.unit(), diff.percent);
    let pipe = diff.before.matrix_utilization.zip(diff.after.matrix_utilization);
    let pipe = cell(pipe, |(before, after)| {
        format!("Matrix pipe busy {} to {} of that time. ", percent(before), percent(after))
    });
    let [before, after] = sides.map(|side| whole(side.cycles_per_wave));
    let wave = diff
        .selection
        .as_ref()
        .map_or("A whole wave".into(), |part| format!("The selection ({part}), in a wave"));
    let mut sentences = vec![verdict, reason(diff), format!("{pipe}{wave}: {before} to {after} cycles.")];
    sentences.extend(diagnosis(diff));
    sentences
}

fn budget(page: &mut Page, diff: &Diff) {
    let figures = Figures(diff.basis);
    let mut table =
        Table::new(&[budget_subject(diff.matrix.is_some()), ">before", ">after", ">change", "<most at"]);
    if let Some(busy) = diff.matrix {
        table.row(["busy".to_owned()].into_iter().chain(figures.change(busy)));
    }
    for class in
        diff.classes.iter().filter(|class| figures.shows(class.cycles.before.max(class.cycles.after)))
    {
        let (words, source) =
            (class.class.description().to_owned(), cell(class.source.as_ref(), ToString::to_string));
        table.row([words].into_iter().chain(figures.change(class.cycles)).chain([source]));
    }
    page.gap();
    page.table(&table);
    let grown = diff.classes.iter().rev().filter(|class| diff.moved_to.contains(&class.class));
    let places = grown.map(|class| {
        let [.., change] = figures.change(class.cycles);
        let source = cell(class.source.as_ref(), |source| format!(", most at {source}"));
        format!("{} ({change}{source})", class.class.description())
    });
    if !diff.moved_to.is_empty() {
        let part = if diff.total.change < 0.0 { "Part of the stall" } else { "The stall" };
        page.sentence(&format!("{part} moved to: {}.", places.collect::<Vec<_>>().join("; ")));
    }
}

fn groups(page: &mut Page, diff: &Diff, top: usize) {
    if diff.lines.is_empty() {
        page.heading("By mnemonic (the source lines are missing, or have shifted)");
    } else {
        page.heading("By source line");
        page.table(&group_table(diff, &diff.lines, top));
        let (matched, all) = (diff.matched_instructions, diff.after.instructions);
        page.heading(&format!("By line and mnemonic ({matched} of {all} instructions match)"));
    }
    page.table(&group_table(diff, &diff.groups, top));
}

fn group_table(diff: &Diff, groups: &[GroupChange], top: usize) -> Table {
    let figures = Figures(diff.basis);
    // Where no group has a line, the empty column is left out.
    let no_line = if diff.lines.is_empty() { "" } else { "no line" };
    let mut table = Table::new(&["<line", "<mnemonic", ">count", ">before", ">after", ">change", "<mostly"]);
    for group in groups.iter().take(top).filter(|group| figures.shows(group.cycles.change)) {
        let source = group.source.as_ref().map_or(no_line.into(), ToString::to_string);
        let mnemonic = group.mnemonic.clone().unwrap_or_default();
        let count = match group.instructions {
            [before, after] if before == after => before.to_string(),
            [before, after] => format!("{before} to {after}"),
        };
        let [before, after, change] = figures.change(group.cycles);
        table.row([source, mnemonic, count, before, after, change, group.class.name().into()]);
    }
    table
}

fn loops(page: &mut Page, diff: &Diff, top: usize) {
    if diff.loops.len() <= usize::from(diff.before.header_pc.is_some()) {
        return;
    }
    page.heading("Paired loops (cycles per iteration)");
    let mut table = Table::new(&["<headers", ">trips", ">before", ">after", ">change"]);
    for pair in diff.loops.iter().take(top) {
        let [before, after] = pair.header_pcs;
        let names = [
            format!("{before}, {after}"),
            format!("{}, {}", whole(pair.trips.before), whole(pair.trips.after)),
        ];
        table.row(
            names.into_iter().chain(Figures(Basis::CyclesPerIteration).change(pair.cycles_per_iteration)),
        );
    }
    page.table(&table);
}

/// Whether the bound moved, and which findings went, stayed or are new.
fn diagnosis(diff: &Diff) -> Vec<String> {
    let Some(change) = &diff.diagnosis else { return Vec::new() };
    let [was, is] = [&diff.before, &diff.after].map(|side| side.bound.kind.description());
    let mut sentences = vec![match change.bound_moved {
        Some(true) => format!("The bound moved from {was} to {is}."),
        Some(false) => format!("The bound is still {is}."),
        None => format!("The bound was {was}, and is {is}."),
    }];
    for (rules, words) in
        [(&change.gone, "that went"), (&change.stayed, "that stayed"), (&change.new, "that are new")]
    {
        if !rules.is_empty() {
            let listed: Vec<_> = rules.iter().map(|&rule| finding(diff, rule)).collect();
            sentences.push(format!("Findings {words}: {}.", listed.join("; ")));
        }
    }
    sentences
}

/// A finding with its latest line, and its share of the time on each side that has it.
fn finding(diff: &Diff, rule: Rule) -> String {
    let on_sides = diff.before.findings.iter().chain(&diff.after.findings);
    let found: Vec<_> = on_sides.filter(|finding| finding.rule == rule).collect();
    // A finding about the launch has no cycles, and no line to change.
    if found.iter().all(|finding| finding.cycles == 0.0) {
        return rule.description().into();
    }
    let shares: Vec<_> = found.iter().map(|finding| format!("{:.0}%", 100.0 * finding.share)).collect();
    let line = found.last().and_then(|finding| finding.source_line());
    let place = cell(line, |line| format!(" at {line}"));
    format!("{}{place} ({} of the time)", rule.description(), shares.join(" to "))
}
