//! Analyses several dispatches, keeping one report at a time.

use std::collections::BTreeMap;

use att_model::{Code, Error, Result, Run};

use crate::{DispatchRow, Overview, Report, SCHEMA_VERSION, Subject};

/// How far from its kernel's median a dispatch is an outlier.
const OUTLIER: f64 = 0.10;
/// Of fewer dispatches, none can be called the odd one.
const LEAST_PEERS: usize = 3;

/// Whether a trace has waves, its kernel's time, and its own wave time.
type Weight = (bool, u64, u64);

/// A table of the dispatches, and the report of the heaviest. It fails only if all do.
///
/// `report_of` gives the report of the trace at a position, and the time of its kernel in the whole run.
pub(crate) fn overview(
    run: &Run,
    report_of: &mut dyn FnMut(usize) -> Result<(Report, u64)>,
) -> Result<Overview> {
    let mut dispatches = Vec::new();
    let mut heaviest: Result<(Weight, usize, Report)> =
        Err(Code::NothingSelected.error("there is no dispatch to analyse"));
    for (position, source) in run.traces.iter().enumerate() {
        match report_of(position) {
            Ok((report, kernel_ns)) => {
                dispatches.push(row(report.dispatch.clone(), Ok(&report)));
                let weight = (wave_time(&report) > 0, kernel_ns, wave_time(&report));
                if !heaviest.as_ref().is_ok_and(|(other, ..)| *other >= weight) {
                    heaviest = Ok((weight, position, report));
                }
            }
            Err(error) => {
                dispatches.push(row(Subject::new(source.info(), source.gfxip()), Err(&error)));
                heaviest = if position == 0 { Err(error) } else { heaviest };
            }
        }
    }
    let (_, position, report) = heaviest?;
    dispatches[position].explained = true;
    mark_outliers(&mut dispatches);
    Ok(Overview { schema_version: SCHEMA_VERSION, dispatches, omitted_dispatches: 0, report, run: None })
}

pub(crate) fn wave_time(report: &Report) -> u64 {
    match report.coverage.totals_only {
        true => report.hotspots.instructions.iter().map(|row| row.cost.cycles).fold(0, u64::saturating_add),
        false => report.wave_time.total,
    }
}

fn row(dispatch: Subject, outcome: Result<&Report, &Error>) -> DispatchRow {
    let report = outcome.ok();
    let with_waves = report.filter(|report| !report.coverage.totals_only);
    DispatchRow {
        dispatch,
        waves: with_waves.map(|report| report.coverage.waves),
        sound: with_waves.map(|report| report.coverage.complete && report.coverage.in_step),
        cycles_per_wave: report.and_then(|report| Some(report.wave_time.cycles_per_wave?.mean)),
        cycles_per_iteration: report.and_then(|report| Some(report.focus_loop()?.cycles_per_iteration?.mean)),
        matrix_utilization: report.and_then(|report| report.matrix.as_ref()?.utilization),
        bound: report.map(|report| report.bound.kind),
        first_finding: report.and_then(|report| Some(report.findings.first()?.rule)),
        deviation: None,
        outlier: false,
        explained: false,
        error: outcome.err().map(|error| error.clone().into()),
    }
}

fn mark_outliers(rows: &mut [DispatchRow]) {
    let mut kernels = BTreeMap::<_, Vec<(f64, &mut DispatchRow)>>::new();
    for row in rows {
        if let Some((kernel, cycles)) = row.dispatch.kernel.clone().zip(row.cycles_per_wave) {
            // Separate runs differ on purpose.
            kernels.entry((row.dispatch.folder.clone(), kernel)).or_default().push((cycles, row));
        }
    }
    for mut peers in kernels.into_values().filter(|peers| peers.len() >= LEAST_PEERS) {
        peers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let median = peers[(peers.len() - 1) / 2].0;
        for (cycles, row) in peers {
            let deviation = cycles / median - 1.0;
            (row.deviation, row.outlier) = (Some(deviation), deviation.abs() > OUTLIER);
        }
    }
}
