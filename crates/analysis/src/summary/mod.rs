//! Turns the sums of a pass into the report.

mod coverage;
mod facts;
mod focus;
mod grid;
mod hotspots;
mod load;
mod markers;
mod matrix;
mod occupancy;
mod records;
mod totals;
mod typical;
mod waits;

use att_model::WaveSource;

use crate::{Bound, ChosenPart, Omitted, Report, Subject, WaveTime};
pub(crate) use facts::{Facts, own_source_line};
pub(crate) use focus::FocusRow;
pub(crate) use grid::{Fill, Reach};

/// The report, still without its bound and findings. `rows` are [`Facts::focus_rows`].
pub(crate) fn report(source: &dyn WaveSource, facts: &Facts<'_>, rows: &[FocusRow]) -> Report {
    let Facts { model, trace, tally, .. } = *facts;
    let (occupancy, workgroup) = facts.occupancy();
    let listing = facts.listing();
    Report {
        dispatch: Subject {
            gfx_target: facts.gfx_target.clone(),
            workgroup,
            ..Subject::new(&trace.info, source.gfxip())
        },
        selection: model.scope.description().map(|description| ChosenPart {
            description,
            waves: tally.lives.count,
            instructions: listing.iter().map(|row| row.hits).sum(),
        }),
        bound: Bound::unknown("it has not been sought yet"),
        coverage: facts.coverage(&occupancy),
        occupancy,
        matrix: facts.matrix_use(),
        barriers: tally.workgroups.barriers(),
        wave_time: WaveTime { cycles_per_wave: tally.lives.spread(), ..tally.time },
        loops: facts.loops(rows),
        irreducible_cycles: model.forest.irreducible.iter().map(|&row| facts.site(row)).collect(),
        focus: facts.focus(rows),
        waits: facts.waits(),
        hotspots: facts.hotspots(&listing, source),
        listing: Some(listing),
        counters: facts.counters(),
        markers: facts.markers(),
        findings: Vec::new(),
        omitted: Omitted::default(),
    }
}
