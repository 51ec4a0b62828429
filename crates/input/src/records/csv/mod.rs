//! The CSV files of rocprofv3, `rocpd convert` and ROCm Compute Profiler.

mod agents;
mod family;
mod kind;
mod rows;
mod statistics;
mod table;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use att_model::service::{RecordSource, ServiceRecord};

use self::agents::Machine;
use self::family::Family;
pub(crate) use self::kind::Kind;
use super::file::{Format, ResultFile};
use super::intake::Intake;
use super::recorded::Recorded;

/// How far outside its launch a sample's time may lie: the SDK shifts a launch's times.
const SAMPLE_SLACK_NS: u64 = 1_000_000;

/// The tables of an input. Each is known by its position in `files`.
pub(super) struct Tables<'a> {
    files: &'a [ResultFile],
    /// The tables of records that were written together, the largest first.
    families: Vec<Vec<usize>>,
    /// The dispatch id and the time of the first row of each table of samples.
    first_samples: BTreeMap<usize, (u64, u64)>,
    /// The tables of agents by folder.
    machines: BTreeMap<Option<&'a Path>, Vec<&'a ResultFile>>,
}

impl<'a> Tables<'a> {
    /// Sorts the tables into families, and has `intake` look out for the first row of each.
    pub fn new(files: &'a [ResultFile], intake: &mut Intake) -> Self {
        let (mut by_name, mut first_samples) = (BTreeMap::<_, Vec<usize>>::new(), BTreeMap::new());
        let mut machines = BTreeMap::<_, Vec<_>>::new();
        for (table, file) in files.iter().enumerate() {
            if file.describes_agents() {
                machines.entry(file.path.parent()).or_default().push(file);
            } else if matches!(file.format, Format::Csv(kind) if kind != Kind::Statistics) {
                by_name.entry((file.path.parent(), file.prefix().ok_or(table))).or_default().push(table);
                // What is wrong with it is told when it is read.
                let _ = intake.plain_path(file).and_then(|path| {
                    Family::first_record(&path, |record, process| {
                        intake.probes.add(table, record, process);
                        if let ServiceRecord::Sample(sample) = record {
                            first_samples.insert(table, (sample.dispatch_id, sample.time_ns));
                        }
                    })
                });
            }
        }
        let mut families = Vec::from_iter(by_name.into_values());
        families.iter_mut().for_each(|family| family.sort_by_key(|&table| Reverse(files[table].bytes)));
        families.sort_by_key(|family| Reverse(family.iter().map(|&table| files[table].bytes).sum::<u64>()));
        Self { files, families, first_samples, machines }
    }

    /// Reads those that repeat nothing that has been read.
    pub fn read(&self, intake: &mut Intake) {
        let first = intake.sources.len();
        let mut lone_samples = Vec::new();
        let mut order = Vec::new();
        for tables in &self.families {
            let (samples, others): (Vec<_>, Vec<_>) =
                tables.iter().partition(|&table| self.first_samples.contains_key(table));
            let mut family = self.begin(tables[0], intake);
            others.iter().for_each(|&table| self.read_into(&mut family, table, intake));
            if family.members.iter().any(|(source, _)| !source.seen.gpus.is_empty()) {
                samples.iter().for_each(|&table| self.read_into(&mut family, table, intake));
            } else {
                let twin = others.iter().find_map(|&table| self.holder(table, intake.sources.iter()));
                lone_samples.extend(samples.into_iter().map(|table| (table, twin)));
            }
            intake.sources.extend(family.finish());
            order.resize(intake.sources.len() - first, tables.iter().min());
        }
        for (table, twin) in lone_samples {
            self.read_lone_samples(table, twin, intake);
        }
        // From the order of their sizes back to that of their names.
        let mut sorted: Vec<_> = intake.sources.drain(first..first + order.len()).zip(order).collect();
        sorted.sort_by_key(|&(_, first_table)| first_table);
        intake.sources.extend(sorted.into_iter().map(|(source, _)| source));

        for file in self.files.iter().filter(|file| file.format == Format::Csv(Kind::Statistics)) {
            intake.attempt(file, statistics::read);
        }
    }

    /// The family of that table, with the agents of the table of its name, or else of the first in its folder.
    fn begin(&self, table: usize, intake: &mut Intake) -> Family {
        let (file, mut family) = (&self.files[table], Family::default());
        let prefix = file.prefix();
        let beside = self.machines.get(&file.path.parent()).map_or(&[][..], Vec::as_slice);
        let agents =
            beside.iter().find(|agents| prefix.is_some() && agents.prefix() == prefix).or(beside.first());
        family.machine = agents
            .and_then(|agents| intake.attempt(agents, |_, path| Machine::read(path)))
            .unwrap_or_default();
        family.number = prefix.and_then(|prefix| prefix.trim_end_matches('_').parse().ok());
        family
    }

    fn read_into(&self, family: &mut Family, table: usize, intake: &mut Intake) {
        let known = intake.sources.iter().chain(family.members.iter().map(|(source, _)| source));
        if self.holder(table, known).is_none() {
            // A table that fails halfway leaves nothing behind.
            let mut grown = family.clone();
            if intake.attempt(&self.files[table], |intake, path| grown.read(intake, path)).is_some() {
                *family = grown;
            }
        }
    }

    /// The position of the source that holds the table's rows already.
    fn holder<'s>(&self, table: usize, mut sources: impl Iterator<Item = &'s Recorded>) -> Option<usize> {
        sources
            .position(|source| source.pass == self.files[table].pass && source.seen.tables.contains(&table))
    }

    /// Samples name no kernel, and rocpd stores none. So a table of them joins the process that has their launches.
    fn read_lone_samples(&self, table: usize, twin: Option<usize>, intake: &mut Intake) {
        let mut family = Family::default();
        self.read_into(&mut family, table, intake);
        for samples in family.finish() {
            let has_launch = |source: &Recorded| {
                source.pass == samples.pass && launched(source, self.first_samples[&table])
            };
            match twin.or_else(|| intake.sources.iter().position(has_launch)) {
                Some(owner) => {
                    intake.sources[owner].parts.extend(samples.parts);
                    intake.sources[owner].seen.tables.extend(samples.seen.tables);
                }
                None => intake.sources.push(samples),
            }
        }
    }
}

/// Whether the process has a launch with that dispatch id, at that time.
fn launched(source: &Recorded, (dispatch_id, time_ns): (u64, u64)) -> bool {
    let mut is_found = false;
    let _ = source.stream(&mut |record| match record {
        ServiceRecord::Launch(timed) if timed.launch.dispatch_id == dispatch_id => {
            is_found = timed.launch.start_ns.zip(timed.launch.end_ns).is_some_and(|(start, end)| {
                (start.saturating_sub(SAMPLE_SLACK_NS)..=end.saturating_add(SAMPLE_SLACK_NS))
                    .contains(&time_ns)
            });
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    });
    is_found
}
