//! Waves and [`records`] as timelines and as tables. `docs/report.md` describes the files.
//!
//! A dispatch is read once, to find its loops and how much of it fits the limit. Then the waves that fit are
//! written, from where the source has kept them. Only one wave is held at a time.

mod engines;
mod excerpt;
mod heading;
mod layout;
mod limit;
mod measurement;
mod otf2;
mod perfetto;
pub mod records;
mod request;
mod rocpd;
mod source_lines;
mod summary;
mod tables;
mod timeline;
mod tracks;
mod walk;

use std::path::Path;

use att_formats::OutputSet;
use att_model::{Result, Run};

use self::otf2::Otf2;
use self::perfetto::Perfetto;
use self::rocpd::Rocpd;
use self::tables::Tables;
use self::timeline::Timeline;

pub use request::{Format, Request, Table};
pub use summary::{Counts, Cut, Exported, Summary};

/// Writes the dispatches into the file `name` of `output` and, if all goes well, publishes it.
pub fn export(run: &Run, request: &Request, output: OutputSet, name: &Path) -> Result<Summary> {
    let summary = match request.format {
        Format::Rocpd => write_rocpd(run, request, &output, name)?,
        Format::Perfetto => {
            let mut timeline = Timeline::new(Perfetto::new(&output, name)?);
            let summary = walk::write(run, request, &mut timeline)?;
            timeline.tracks.finish().map(|()| summary)?
        }
        Format::Otf2 => {
            let mut timeline = Timeline::new(Otf2::new(&output, name)?);
            let summary = walk::write(run, request, &mut timeline)?;
            timeline.tracks.finish().map(|()| summary)?
        }
        Format::Csv | Format::Json => {
            let mut tables = Tables::new(request, &output, name)?;
            let summary = walk::write(run, request, &mut tables)?;
            tables.finish(&summary).map(|()| summary)?
        }
    };
    output.publish()?;
    Ok(summary)
}

fn write_rocpd(run: &Run, request: &Request, output: &OutputSet, name: &Path) -> Result<Summary> {
    let first = run.traces.first().map(|source| source.info().clone()).unwrap_or_default();
    let identity = (output.draft(), &first.host, first.pid, first.gpu.handle, first.launch.dispatch_id);
    output.create(name)?;
    att_formats::rocpd::fill(&output.draft().join(name), &identity, |writer| {
        let mut timeline = Timeline::new(Rocpd::new(writer, &first)?);
        let summary = walk::write(run, request, &mut timeline)?;
        timeline.tracks.finish().map(|()| summary)
    })
}
