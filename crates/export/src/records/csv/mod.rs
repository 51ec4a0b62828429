//! Records as rocprofv3's CSV files.

mod rows;
mod table;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use att_formats::table::{Cell, Syntax, TableWriter};
use att_formats::{OutputSet, cells};
use att_model::{Code, IoContext, Origin, Result};

use self::rows::AddRow;
use super::domain::Domain;
use super::stats::Stats;
use super::subject::Subject;

pub use table::Table;

/// Writes each table of a process that has rows, in `folder` within the output.
pub fn write_all(
    subject: &Subject<'_>,
    output: &OutputSet,
    folder: &Path,
    prefix: &str,
) -> Result<Vec<PathBuf>> {
    let mut files = BTreeMap::new();
    walk(subject, subject.settings.stats, &mut |table, add_rows| {
        let file = match files.entry(table) {
            Entry::Occupied(file) => file.into_mut(),
            Entry::Vacant(place) => {
                let name = folder.join(table.file_name(prefix));
                place.insert(File::new(std::slice::from_ref(subject), table, output, &name)?)
            }
        };
        file.add(subject, add_rows)
    })?;
    files.into_values().map(File::finish).collect()
}

/// Writes one table, with the rows of every process.
pub fn write_one(subjects: &[Subject<'_>], chosen: Table, output: &OutputSet, name: &Path) -> Result<()> {
    let mut file = File::new(subjects, chosen, output, name)?;
    for subject in subjects {
        walk(subject, matches!(chosen, Table::Stats(_) | Table::DomainStats), &mut |table, add_rows| {
            if table == chosen { file.add(subject, add_rows) } else { Ok(()) }
        })?;
    }
    file.finish().map(drop)
}

/// The table for a single file, and the others that have rows.
pub fn choose(subjects: &[Subject<'_>], wanted: Option<Table>) -> Result<(Table, Vec<Table>)> {
    let mut tables = BTreeSet::new();
    for subject in subjects {
        walk(subject, true, &mut |table, _| {
            tables.insert(table);
            Ok(())
        })?;
    }
    // Whoever asked for counters or samples wants them more than the launches beside them.
    let sampled = [Table::Counters, Table::Stochastic, Table::HostTrap, Table::Spm, Table::DeviceCounters];
    let mut by_interest = sampled.into_iter().chain([Table::Trace(Domain::Kernel)]).chain(Table::all());
    let main = by_interest.find(|table| tables.contains(table));
    // Without any, the file has only its header.
    let table = wanted.or(main).unwrap_or(Table::Trace(Domain::Kernel));
    if tables.remove(&table) || tables.is_empty() {
        return Ok((table, tables.into_iter().collect()));
    }
    let names: Vec<_> = tables.iter().map(Table::to_string).collect();
    let error = Code::NothingSelected.error(format!("the run has no rows for {table}"));
    Err(error.hint(format!("give --table one of {}", names.join(", "))))
}

/// Gives some rows of a table to its argument. Rows that nobody wants are so never made.
type Rows<'a> = dyn Fn(&mut AddRow<'_>) -> io::Result<()> + 'a;

/// Offers all the rows of a process.
fn walk(
    subject: &Subject<'_>,
    with_stats: bool,
    offer: &mut dyn FnMut(Table, &Rows<'_>) -> Result<()>,
) -> Result<()> {
    let mut stats = Stats::default();
    subject.each(|record| {
        if with_stats {
            stats.add(subject, record);
        }
        Table::of(record).map_or(Ok(()), |table| offer(table, &|add| rows::record(subject, record, add)))
    })?;
    for domain in stats.domains() {
        offer(Table::Stats(domain), &|add| {
            stats.by_name(&[domain]).iter().try_for_each(|line| rows::stats(line, add))
        })?;
    }
    for line in stats.by_domain() {
        offer(Table::DomainStats, &|add| rows::stats(&line, add))?;
    }
    subject.agents.all().iter().try_for_each(|agent| offer(Table::Agents, &|add| rows::agent(agent, add)))
}

/// One CSV file. Its own columns come after rocprofv3's, where readers that go by name pass over them.
struct File {
    rows: TableWriter,
    path: PathBuf,
    adds_process: bool,
    adds_origin: bool,
}

impl File {
    fn new(subjects: &[Subject<'_>], table: Table, output: &OutputSet, name: &Path) -> Result<Self> {
        let (mut columns, path) = (table.columns(), output.path(name));
        let adds_process = subjects.len() > 1 && !columns.contains(&"Process_Id");
        let adds_origin = subjects.iter().any(|subject| subject.origin != Origin::Hardware);
        columns.extend(adds_process.then_some("Process_Id"));
        columns.extend(adds_origin.then_some("Origin"));
        let quoted: Vec<_> = columns.iter().map(|column| format!("\"{column}\"")).collect();
        let quoted: Vec<_> = quoted.iter().map(String::as_str).collect();
        let rows = TableWriter::new(output.create(name)?, Syntax::Csv, &quoted).at("write", &path)?;
        Ok(Self { rows, path, adds_process, adds_origin })
    }

    fn add(&mut self, subject: &Subject<'_>, rows: &Rows<'_>) -> Result<()> {
        let both = cells![subject.process.pid, subject.origin.name()];
        let own = &both[usize::from(!self.adds_process)..1 + usize::from(self.adds_origin)];
        let mut add = |parts: &[&[Cell<'_>]]| match own {
            [] => self.rows.add(parts),
            _ => self.rows.add(&[parts, &[own]].concat()),
        };
        rows(&mut add).at("write", &self.path)
    }

    fn finish(self) -> Result<PathBuf> {
        self.rows.finish().at("write", &self.path)?;
        Ok(self.path)
    }
}
