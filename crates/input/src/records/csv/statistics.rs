//! A table of sums, such as `kernel_stats.csv`. It counts only where its records are not at hand.

use std::path::Path;

use att_model::service::{Total, TotalOf};
use att_model::{Origin, Process, Result};

use super::table::{Column, Table};
use crate::records::intake::Intake;
use crate::records::recorded::Recorded;

/// Each kind of table: a part of its usual name, and how the names in it start.
const KINDS: [(TotalOf, &str, &[&str]); 13] = [
    (TotalOf::Launches, "kernel_stats", &[]),
    (TotalOf::Copies, "memory_copy_stats", &["MEMORY_COPY_"]),
    (TotalOf::Memory, "memory_allocation_stats", &["MEMORY_ALLOCATION_"]),
    (TotalOf::Memory, "scratch_memory_stats", &["SCRATCH_MEMORY_"]),
    (TotalOf::Calls("HIP"), "hip_api_stats", &["hip", "__hip"]),
    (TotalOf::Calls("HSA"), "hsa_api_stats", &["hsa_"]),
    (TotalOf::Calls("MARKER"), "marker_api_stats", &[]),
    (TotalOf::Calls("KFD"), "kfd_stats", &["KFD_", "ROCPROFILER_KFD_"]),
    (TotalOf::Calls("OMPT"), "ompt_stats", &["omp_", "ompt_"]),
    (TotalOf::Calls("OTHER"), "regions_stats", &[]),
    (TotalOf::Calls("RCCL"), "rccl_api_stats", &["nccl"]),
    (TotalOf::Calls("ROCDECODE"), "rocdecode_api_stats", &["rocDec"]),
    (TotalOf::Calls("ROCJPEG"), "rocjpeg_api_stats", &["rocJpeg"]),
];

pub(super) fn read(intake: &mut Intake, path: &Path) -> Result<()> {
    let (mut table, mut totals) = (Table::open(path)?, Vec::new());
    let mut origin = Origin::Hardware;
    while let Some(cells) = table.next_row()? {
        origin = origin.max(Origin::from_name(cells.text(Column::Origin)));
        let deviation =
            cells.layout.position(Column::Deviation).filter(|_| !cells.text(Column::Deviation).is_empty());
        if !cells.text(Column::Name).is_empty() {
            totals.push(Total {
                of: TotalOf::Launches,
                name: cells.text(Column::Name).to_owned(),
                count: cells.needed_number(Column::Calls)?,
                total_ns: cells.needed_number(Column::Total)?,
                min_ns: cells.number(Column::Least)?,
                max_ns: cells.number(Column::Greatest)?,
                deviation_ns: deviation.map(|column| cells.fraction(Some(column))).transpose()?,
            });
        }
    }
    let Some(of) = subject(path, &totals) else { return Ok(()) };
    totals.iter_mut().for_each(|total| total.of = of);
    let source = Recorded { totals, origin, ..intake.begin(Process::default()) };
    let mut of_its_pass = intake.sources.iter().filter(|known| known.may_be_of(source.pass));
    if !of_its_pass.any(|known| has_records_of(known, of) || known.totals == source.totals) {
        intake.sources.push(source);
    }
    Ok(())
}

/// What the rows sum; `None` for the table that sums whole domains.
fn subject(path: &Path, totals: &[Total]) -> Option<TotalOf> {
    let file = path.file_name()?.to_string_lossy();
    let is_domain = |name: &str| {
        name.ends_with("_API")
            || ["KERNEL_DISPATCH", "MEMORY_COPY", "MEMORY_ALLOCATION", "SCRATCH_MEMORY"].contains(&name)
    };
    if file.contains("domain_stats") || totals.iter().all(|total| is_domain(&total.name)) {
        return None;
    }
    // A kernel's name may start as a function's does, but it has its parameters, and others beside it.
    let all_start_with = |starts: &[&str]| {
        totals.iter().all(|total| {
            !total.name.contains('(') && starts.iter().any(|start| total.name.starts_with(start))
        })
    };
    let by_file = KINDS.iter().find(|(_, usual, _)| file.contains(usual));
    Some(
        by_file
            .or_else(|| KINDS.iter().find(|(.., starts)| all_start_with(starts)))
            .map_or(TotalOf::Launches, |kind| kind.0),
    )
}

fn has_records_of(source: &Recorded, of: TotalOf) -> bool {
    match of {
        TotalOf::Launches => !source.seen.launches.is_empty(),
        TotalOf::Calls("OTHER") => !source.seen.domains.is_empty(),
        TotalOf::Calls(domain) => source.seen.domains.iter().any(|seen| seen.eq_ignore_ascii_case(domain)),
        TotalOf::Copies => source.seen.has_copies,
        TotalOf::Memory => source.seen.has_memory,
    }
}
