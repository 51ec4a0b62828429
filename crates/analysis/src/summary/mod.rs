//! Turns the sums of a pass into the report.

mod coverage;
mod focus;
mod hotspots;
mod markers;
mod occupancy;
mod records;
mod totals;
mod typical;
mod waits;

use std::collections::BTreeSet;

use att_model::{CodeIndex, CodeRow, SourceFrame, Trace, WaveSource};

use crate::isa::{Op, matrix};
use crate::measure::Tally;
use crate::{
    Address, IdleCycles, MatrixUse, Model, Omitted, Report, Site, SourceLine, Subject, WaveTime, rules,
};
use att_model::Chip;
pub(crate) use focus::FocusRow;

/// Paths of code that comes with a toolchain, which the kernel's author would not edit.
const TOOLCHAIN_PATHS: [&str; 6] =
    ["/include/hip/", "/include/c++/", "/lib/clang/", "/usr/include/", "/triton/language/", "/device-libs/"];

/// All that is known once the waves are read.
pub(crate) struct Facts<'a> {
    pub model: &'a Model,
    pub trace: &'a Trace,
    pub tally: &'a Tally,
    /// As named, or as an opcode betrays it.
    pub gfx_target: Option<String>,
}

pub(crate) fn report(
    source: &dyn WaveSource,
    model: &Model,
    trace: &Trace,
    tally: &Tally,
) -> (Report, Vec<FocusRow>) {
    let named = model.program.gfx_target.clone().or_else(|| trace.info.gfx_target.clone());
    let betrayed =
        || trace.code.rows.iter().find_map(|row| matrix::only_on(row.mnemonic())).map(str::to_owned);
    let facts = Facts { model, trace, tally, gfx_target: named.or_else(betrayed) };
    let rows = facts.focus_rows();
    let (occupancy, workgroup) = facts.occupancy();
    let listing = facts.listing();
    let mut report = Report {
        dispatch: Subject {
            gfx_target: facts.gfx_target.clone(),
            workgroup,
            ..Subject::new(&trace.info, source.gfxip())
        },
        coverage: facts.coverage(&occupancy),
        occupancy,
        matrix: facts.matrix_use(),
        barriers: tally.workgroups.barriers(),
        wave_time: WaveTime { cycles_per_wave: tally.lives.spread(), ..tally.time },
        loops: facts.loops(&rows),
        irreducible_cycles: model.forest.irreducible.iter().map(|&row| facts.site(row)).collect(),
        focus: facts.focus(&rows),
        waits: facts.waits(),
        hotspots: facts.hotspots(&listing, source),
        listing: Some(listing),
        counters: facts.counters(),
        markers: facts.markers(),
        findings: Vec::new(),
        omitted: Omitted::default(),
    };
    report.findings = rules::findings(&facts, &report, &rows);
    if let Some(totals) = &trace.totals {
        facts.add_totals(&mut report, totals, source);
    }
    (report, rows)
}

impl Facts<'_> {
    pub fn chip(&self) -> Option<Chip> {
        Chip::named(self.gfx_target.as_deref()?)
    }

    pub fn op(&self, site: &Site) -> Op {
        self.model.program.op(CodeIndex(site.row))
    }

    fn site(&self, row: usize) -> Site {
        let code = &self.trace.code.rows[row];
        let own = |frame: &SourceFrame<'_>| !TOOLCHAIN_PATHS.iter().any(|path| frame.path.contains(path));
        let source =
            code.frames().filter(own).find_map(source_line).or_else(|| code.frames().find_map(source_line));
        let (pc, code_object) = (Address(code.pc.address), code.pc.code_object);
        Site { row: row as u32, pc, code_object, text: code.text.clone(), source }
    }

    /// The rows that the chosen waves ran, with their hits.
    fn executed(&self) -> impl Iterator<Item = (CodeIndex, &CodeRow, u64)> {
        let hits = self.tally.hits.iter().filter(|&(_, &hits)| hits > 0);
        hits.filter_map(|(code, &hits)| Some((code, self.trace.code.row(code)?, hits)))
    }

    fn matrix_use(&self) -> Option<MatrixUse> {
        let rows =
            || self.executed().filter(|&(code, ..)| matches!(self.model.program.op(code), Op::Matrix(_)));
        let opcodes: BTreeSet<_> = rows().map(|(_, row, _)| row.mnemonic().to_owned()).collect();
        let pipe = Some(&self.tally.pipe).filter(|_| self.tally.has_pipe());
        let blame = pipe.map(|pipe| pipe.blame.sum()).unwrap_or_default();
        let window = pipe.map(|pipe| pipe.busy + blame.total());
        let mut idle: Vec<_> = blame.iter().map(|(class, cycles)| IdleCycles { class, cycles }).collect();
        idle.sort_by_key(|idle| std::cmp::Reverse(idle.cycles));
        (!opcodes.is_empty()).then(|| MatrixUse {
            instructions: rows().map(|(.., hits)| hits).sum(),
            opcodes: opcodes.into_iter().collect(),
            busy_cycles: pipe.map(|pipe| pipe.busy),
            window_cycles: window,
            utilization: pipe.zip(window).and_then(|(pipe, window)| ratio(pipe.busy, window)),
            idle,
            longest_queueing: pipe.map(|pipe| pipe.longest_queueing),
            follows_barriers: self.tally.plan.whole_workgroups,
            hardware: self.hardware_check(),
        })
    }
}

fn source_line(frame: SourceFrame<'_>) -> Option<SourceLine> {
    Some(SourceLine { line: frame.line?, path: frame.path.to_owned() })
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
