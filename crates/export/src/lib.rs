//! Waves as Perfetto and ROCm Optiq tracks, and as tables. `docs/report.md` describes the files.
//!
//! The waves of a dispatch pass three times: to find its loops, to see how much of it fits the limit,
//! and to write it. Only one wave is held at a time.

mod engines;
mod excerpt;
mod heading;
mod layout;
mod limit;
mod perfetto;
mod request;
mod rocpd;
mod source_lines;
mod summary;
mod tables;
mod timeline;
mod tracks;
mod walk;

use att_formats::OutputFile;
use att_model::{Result, Run};

use self::perfetto::Perfetto;
use self::rocpd::Rocpd;
use self::tables::Tables;
use self::timeline::Timeline;

pub use request::{Format, Request, Table};
pub use summary::{Counts, Cut, Exported, Summary};

/// Writes the dispatches into `output` and, if all goes well, gives it its name.
pub fn export(run: &Run, request: &Request, output: OutputFile) -> Result<Summary> {
    let summary = match request.format {
        Format::Rocpd => write_rocpd(run, request, &output)?,
        Format::Perfetto => write_perfetto(run, request, &output)?,
        Format::Csv | Format::Json => write_tables(run, request, &output)?,
    };
    output.publish()?;
    Ok(summary)
}

fn write_rocpd(run: &Run, request: &Request, output: &OutputFile) -> Result<Summary> {
    let first = run.traces.first().map(|source| source.info().clone()).unwrap_or_default();
    let identity =
        (output.temporary_path(), &first.host, first.pid, first.gpu.handle, first.launch.dispatch_id);
    att_formats::rocpd::fill(output.temporary_path(), &identity, |writer| {
        let mut timeline = Timeline::new(Rocpd::new(writer, &first)?);
        let summary = walk::write(run, request, &mut timeline)?;
        timeline.tracks.finish()?;
        Ok(summary)
    })
}

fn write_perfetto(run: &Run, request: &Request, output: &OutputFile) -> Result<Summary> {
    let mut timeline = Timeline::new(Perfetto::new(output)?);
    let summary = walk::write(run, request, &mut timeline)?;
    timeline.tracks.finish()?;
    Ok(summary)
}

fn write_tables(run: &Run, request: &Request, output: &OutputFile) -> Result<Summary> {
    let mut tables = Tables::new(request, output)?;
    let summary = walk::write(run, request, &mut tables)?;
    tables.finish(&summary)?;
    Ok(summary)
}
