//! The CSV files of rocprofv3, `rocpd convert` and ROCm Compute Profiler.

mod agents;
mod family;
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
use super::file::{Format, ResultFile};
use super::intake::Intake;
use super::recorded::Recorded;
use super::table_kind::Kind;

/// How far outside its launch a sample's time may lie: the SDK shifts a launch's times.
const SLACK_NS: u64 = 1_000_000;

/// The tables of an input. Each is known by its position in `files`.
pub(super) struct Tables<'a> {
    files: &'a [ResultFile],
    /// The tables of records that were written together, the largest first.
    families: Vec<Vec<usize>>,
    /// The dispatch id and the time of the first row of each table of counters or samples.
    first_launches: BTreeMap<usize, (u64, u64)>,
    /// The tables of agents by folder.
    machines: BTreeMap<Option<&'a Path>, Vec<&'a ResultFile>>,
}

impl<'a> Tables<'a> {
    /// Sorts the tables into families, and has `intake` look out for the first row of each.
    pub fn new(files: &'a [ResultFile], intake: &mut Intake) -> Self {
        let (mut by_name, mut first_launches) = (BTreeMap::<_, Vec<usize>>::new(), BTreeMap::new());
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
                        first_launches.extend(launch_of(record).map(|launch| (table, launch)));
                    })
                });
            }
        }
        let mut families = Vec::from_iter(by_name.into_values());
        families.iter_mut().for_each(|family| family.sort_by_key(|&table| Reverse(files[table].bytes)));
        families.sort_by_key(|family| Reverse(family.iter().map(|&table| files[table].bytes).sum::<u64>()));
        Self { files, families, first_launches, machines }
    }

    /// Reads those that repeat nothing that has been read.
    pub fn read(&self, intake: &mut Intake) {
        let first = intake.sources.len();
        let mut lone_samples = Vec::new();
        let mut order = Vec::new();
        for tables in &self.families {
            self.read_family(tables, intake, &mut lone_samples);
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

    /// A later run with the same prefix replaces only the tables that it writes itself. So counters and samples
    /// join the launches beside them only if their times agree.
    fn read_family(
        &self,
        tables: &[usize],
        intake: &mut Intake,
        lone_samples: &mut Vec<(usize, Option<usize>)>,
    ) {
        let (of_launches, others): (Vec<usize>, Vec<usize>) =
            tables.iter().partition(|&table| self.first_launches.contains_key(table));
        let mut family = self.begin(tables[0], intake);
        let blank = family.clone();
        others.iter().for_each(|&table| self.read_into(&mut family, table, intake));
        let twin = others.iter().find_map(|&table| self.holder(table, intake.sources.iter()));
        for table in of_launches {
            let agrees =
                |source: &Recorded| has_launch_at(source, self.first_launches[&table]) != Some(false);
            let fits = family.members.is_empty() || family.members.iter().any(|(source, _)| agrees(source));
            let has_launches = family.members.iter().any(|(source, _)| !source.seen.gpus.is_empty());
            let is_lone = match self.files[table].format {
                Format::Csv(Kind::Samples) => !(fits && has_launches),
                Format::Csv(Kind::Spm) => twin.is_some() && !has_launches,
                _ => false,
            };
            if is_lone {
                lone_samples.push((table, twin.filter(|&twin| agrees(&intake.sources[twin]))));
            } else if fits {
                self.read_into(&mut family, table, intake);
            } else {
                let mut apart = blank.clone();
                self.read_into(&mut apart, table, intake);
                intake.sources.extend(apart.finish());
            }
        }
        intake.sources.extend(family.finish());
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
        sources.position(|source| {
            source.may_be_of(self.files[table].pass) && source.seen.tables.contains(&table)
        })
    }

    /// Samples, of PCs or of SPM, name no kernel, and rocpd stores none. So they join the process that has their launches.
    fn read_lone_samples(&self, table: usize, twin: Option<usize>, intake: &mut Intake) {
        let mut family = Family::default();
        self.read_into(&mut family, table, intake);
        for samples in family.finish() {
            let has_launch = |source: &Recorded| {
                source.may_be_of(samples.pass)
                    && has_launch_at(source, self.first_launches[&table]) == Some(true)
            };
            match twin.or_else(|| intake.sources.iter().position(has_launch)) {
                Some(owner) => {
                    let owner = &mut intake.sources[owner];
                    owner.parts.extend(samples.parts);
                    owner.process.counters.extend(samples.process.counters);
                    owner.seen.counters.extend(samples.seen.counters);
                    owner.seen.tables.extend(samples.seen.tables);
                }
                None => intake.sources.push(samples),
            }
        }
    }
}

/// The dispatch id that a record is about, with a time within that launch; 0 if that is unknown.
fn launch_of(record: &ServiceRecord<'_>) -> Option<(u64, u64)> {
    match record {
        ServiceRecord::Sample(sample) => Some((sample.dispatch_id, sample.time_ns)),
        ServiceRecord::Spm(spm) => Some((spm.launch.dispatch_id, 0)),
        ServiceRecord::Counters(it) => Some((it.launch.dispatch_id, it.launch.start_ns.unwrap_or(0))),
        _ => None,
    }
}

/// Whether the process's launch with that dispatch id ran at that time; `None` if that cannot be told.
fn has_launch_at(source: &Recorded, (dispatch_id, time_ns): (u64, u64)) -> Option<bool> {
    if time_ns == 0 || source.seen.launches.is_empty() {
        return None;
    }
    let mut times = None;
    let _ = source.stream(&mut |record| match record {
        ServiceRecord::Launch(timed) if timed.launch.dispatch_id == dispatch_id => {
            times = timed.launch.start_ns.zip(timed.launch.end_ns);
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    });
    times.map(|(start, end)| {
        (start.saturating_sub(SLACK_NS)..=end.saturating_add(SLACK_NS)).contains(&time_ns)
    })
}
