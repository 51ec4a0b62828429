//! Records as rocprofv3's `results.json`, with an element for each process.
//!
//! The tables come first in the file, but only the records tell what is in them. So the records wait in lists
//! on disk.

mod agent;
mod lists;
mod records;
mod strings;
mod tables;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use att_formats::OutputSet;
use att_model::{IoContext, Result};

use self::lists::List;
use self::records::Records;
use super::domain::Domain;
use super::stats::Stats;
use super::subject::Subject;
use crate::Format;

pub use agent::agent;

/// `formats` are all that are written together.
pub fn write(subjects: &[Subject<'_>], formats: &[Format], output: &OutputSet, name: &Path) -> Result<()> {
    let (mut out, path) = (BufWriter::new(output.create(name)?), output.path(name));
    for (position, subject) in subjects.iter().enumerate() {
        let (mut records, mut stats) = (Records::new(output), Stats::default());
        subject.each(|record| {
            if subject.settings.stats {
                stats.add(subject, record);
            }
            records.add(record).at("write", &path)
        })?;
        let opening = if position == 0 { "{\"rocprofiler-sdk-tool\":[" } else { ",\n" };
        out.write_all(opening.as_bytes())
            .and_then(|()| process(subject, formats, records, &stats, &mut out))
            .at("write", &path)?;
    }
    out.write_all(b"]}\n").and_then(|()| out.flush()).at("write", &path)
}

fn process(
    subject: &Subject<'_>,
    formats: &[Format],
    records: Records<'_>,
    stats: &Stats,
    out: &mut impl Write,
) -> io::Result<()> {
    let Records { mut lists, strings, invalid_samples, .. } = records;
    let agents: serde_json::Value = subject.agents.all().iter().map(agent).collect();
    let metadata = tables::metadata(subject, formats, invalid_samples);
    write!(out, "{{\"metadata\":{metadata},\n\"agents\":{agents}")?;
    write!(out, ",\n\"counters\":{}", strings.counters(subject))?;

    write!(out, ",\n\"strings\":{{\"callback_records\":[],\"buffer_records\":{},", strings.kinds())?;
    lists.write(&[List::Messages, List::Instructions, List::Comments], out)?;
    out.write_all(b",\"correlation_id\":{")?;
    lists.write(&[List::Renames], out)?;
    write!(out, "}},\"counters\":{{\"dimension_ids\":{}}},\"att_filenames\":[]", strings::dimension_ids())?;
    write!(out, ",\"code_object_snapshot_filenames\":{}}}", tables::code_object_files(subject))?;

    write!(out, ",\n\"code_objects\":{},\n\"kernel_symbols\":", tables::code_objects(subject))?;
    tables::write_kernels(subject, out)?;
    out.write_all(b",\n\"host_functions\":")?;
    tables::write_host_functions(subject, out)?;
    out.write_all(b",\n\"summary\":")?;
    tables::write_summary(stats, out)?;

    // rocprofv3 always writes its own lists, and has none for the last ones of each group.
    out.write_all(b",\n\"callback_records\":{")?;
    let ours = [List::DeviceCounters].into_iter().filter(|&list| lists.has(list));
    let callbacks: Vec<_> = [List::Counters, List::Spm].into_iter().chain(ours).collect();
    lists.write(&callbacks, out)?;
    out.write_all(b"},\n\"buffer_records\":{")?;
    let is_listed = |domain: &Domain| *domain < Domain::Ompt || lists.has(List::Trace(*domain));
    let traces = Domain::ALL.into_iter().filter(is_listed).map(List::Trace);
    let buffers: Vec<_> = traces.chain([List::HostTrap, List::Stochastic]).collect();
    lists.write(&buffers, out)?;
    out.write_all(b"}}")
}
