//! Waves as Perfetto and ROCm Optiq tracks, and as tables. `docs/report.md` describes the files.
//!
//! Each dispatch is streamed three times: to find its loops, to see how much of it fits the limit,
//! and to write it. Only one wave is held at a time.

mod draft;
mod engines;
mod excerpt;
mod heading;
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

use att_model::{Result, WaveSource};

pub use draft::Draft;
pub use request::{Format, Request, Table};
pub use summary::{Counts, Cut, Exported, Summary};

/// The version of the files' layout. Within a version, columns, keys and tracks are only added.
const SCHEMA_VERSION: u32 = 1;

/// Writes the dispatches into the draft and, if all goes well, gives it its name.
pub fn export(sources: &[Box<dyn WaveSource>], request: &Request, draft: Draft) -> Result<Summary> {
    let summary = match request.format {
        Format::Rocpd => {
            let first = sources.first().map(|source| source.info().clone()).unwrap_or_default();
            let identity = (draft.temporary_path(), &first.host, first.pid, first.agent, first.dispatch_id);
            att_formats::rocpd::fill(draft.temporary_path(), &identity, |writer| {
                let mut sink = timeline::Timeline::new(rocpd::Rocpd::new(writer, &first)?);
                let summary = walk::write(sources, request, &mut sink)?;
                sink.tracks.finish().map(|()| summary)
            })?
        }
        Format::Perfetto => {
            let mut sink = timeline::Timeline::new(perfetto::Perfetto::new(draft.file()?, draft.path())?);
            let summary = walk::write(sources, request, &mut sink)?;
            sink.tracks.finish().map(|()| summary)?
        }
        Format::Csv | Format::Json => {
            let mut sink = tables::Tables::new(request, &draft)?;
            let summary = walk::write(sources, request, &mut sink)?;
            sink.finish(&summary).map(|()| summary)?
        }
    };
    draft.publish().map(|()| summary)
}
