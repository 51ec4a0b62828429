//! Reads the tables that were written together. They are of one process, unless their rows name several.

use std::path::Path;

use att_model::service::ServiceRecord;
use att_model::{Code, Origin, Process, Result};
use rustc_hash::FxHashMap;

use super::agents::Machine;
use super::rows::{Ids, RowReader, counter_columns};
use super::table::{Cells, Column, Table};
use crate::records::intake::Intake;
use crate::records::recorded::Recorded;

/// The values of one launch that make one record. More go into the next.
const MOST_VALUES: usize = 1 << 16;

#[derive(Debug, Clone, Default)]
pub(super) struct Family {
    pub machine: Machine,
    /// The number that the files' names start with, which is the pid unless the user chose it.
    pub number: Option<u32>,
    pub members: Vec<(Recorded, Ids)>,
    by_guid: FxHashMap<String, usize>,
    by_pid: FxHashMap<u32, usize>,
}

impl Family {
    /// Calls `take` with the first record of a table.
    pub fn first_record(path: &Path, take: impl FnOnce(&ServiceRecord<'_>, &Process)) -> Result<()> {
        let (mut table, mut process) = (Table::open(path)?, Process::default());
        let (ids, machine) = (&mut Ids::default(), &Machine::default());
        let counter_columns = &counter_columns(&table.layout);
        while let Some(cells) = table.next_row()? {
            if let Some(record) =
                (RowReader { process: &mut process, ids, machine, counter_columns }).record(cells)?
            {
                take(&record, &process);
                break;
            }
        }
        Ok(())
    }

    pub fn read(&mut self, intake: &mut Intake, path: &Path) -> Result<()> {
        let mut table = Table::open(path)?;
        let counter_columns = &counter_columns(&table.layout);
        // The member that the last row was of, and the counters of its launch so far.
        let (mut current, mut waiting) = (None, None);
        while let Some(cells) = table.next_row()? {
            let read = self.member_of(cells, intake).and_then(|member| {
                let (source, ids) = &mut self.members[member];
                let mut reader =
                    RowReader { process: &mut source.process, ids, machine: &self.machine, counter_columns };
                Ok((member, reader.record(cells)?))
            });
            let (member, record) = match read {
                Err(_)
                    if cells.row.is_torn
                        && cells.row.width() <= cells.layout.header.titles.len()
                        && current.is_some() =>
                {
                    let message = format!(
                        "{} is cut short in line {}, which is left out",
                        path.display(),
                        cells.row.line
                    );
                    intake.warn(Code::RecordsIncomplete.error(message));
                    break;
                }
                read => read?,
            };
            if let Some(earlier) = current.replace(member).filter(|&earlier| earlier != member) {
                self.close(earlier, waiting.take(), intake)?;
            }
            let source = &mut self.members[member].0;
            source.origin = source.origin.max(Origin::from_name(cells.text(Column::Origin)));
            let values = match record {
                Some(ServiceRecord::Counters(counters)) => ServiceRecord::Counters(counters),
                Some(ServiceRecord::Spm(samples)) => ServiceRecord::Spm(samples),
                Some(ServiceRecord::DeviceCounters(counters)) => ServiceRecord::DeviceCounters(counters),
                other => {
                    other.iter().for_each(|record| intake.add(source, record));
                    continue;
                }
            };
            gather(&mut waiting, values).iter().for_each(|whole| intake.add(source, whole));
        }
        if let Some((time, line)) = &table.layout.rounded_time {
            let message = format!("{} has rounded times, such as `{time}` in line {line}", path.display());
            intake.warn(Code::RecordsIncomplete.error(message + ", so they count as unknown"));
        }
        current.map_or(Ok(()), |member| self.close(member, waiting, intake))
    }

    fn close(
        &mut self,
        member: usize,
        waiting: Option<ServiceRecord<'_>>,
        intake: &mut Intake,
    ) -> Result<()> {
        let source = &mut self.members[member].0;
        waiting.iter().for_each(|whole| intake.add(source, whole));
        intake.close(source)
    }

    /// The process that a row is of. Only `rocpd convert` and people who join files put several into one table.
    fn member_of(&mut self, cells: Cells<'_>, intake: &Intake) -> Result<usize> {
        let guid = cells.text(Column::Guid);
        let pid = match cells.small_number(Column::Process)? {
            // A main thread has its process's id.
            None if self.number.is_some() => {
                cells.small_number(Column::Thread)?.filter(|&it| Some(it) == self.number)
            }
            stated => stated.and_then(att_model::known),
        };
        let is_unnamed = |member: usize| self.members.get(member).is_some_and(|it| it.0.process.pid == 0);
        let known = match pid {
            _ if !guid.is_empty() => self.by_guid.get(guid).copied(),
            Some(pid) => self.by_pid.get(&pid).copied().or(is_unnamed(0).then_some(0)),
            None => (!self.members.is_empty()).then_some(0),
        };
        let member = known.unwrap_or(self.members.len());
        if known.is_none() {
            self.members.push((intake.begin(Process::default()), Ids::default()));
            self.by_guid.extend((!guid.is_empty()).then(|| (guid.to_owned(), member)));
        }
        let process = &mut self.members[member].0.process;
        if let Some(pid) = pid.filter(|_| process.pid == 0) {
            process.pid = pid;
            self.by_pid.insert(pid, member);
        }
        Ok(member)
    }

    /// Its processes, with their agents.
    pub fn finish(self) -> impl Iterator<Item = Recorded> {
        self.members.into_iter().map(move |(mut source, _)| {
            self.machine.describe(&mut source.process, source.seen.gpus.iter().copied());
            source
        })
    }
}

/// Adds a row's values to the record that they belong to. Returns the record before, once that is whole.
fn gather<'a>(waiting: &mut Option<ServiceRecord<'a>>, row: ServiceRecord<'a>) -> Option<ServiceRecord<'a>> {
    use ServiceRecord::{Counters, DeviceCounters, Spm};
    let size = match (waiting.as_mut(), &row) {
        (Some(Counters(earlier)), Counters(row)) if earlier.launch == row.launch => {
            append(&mut earlier.values, &row.values)
        }
        (Some(Spm(earlier)), Spm(row))
            if (earlier.launch, earlier.is_after_loss) == (row.launch, row.is_after_loss) =>
        {
            append(&mut earlier.values, &row.values)
        }
        (Some(DeviceCounters(earlier)), DeviceCounters(row))
            if (earlier.agent, earlier.start_ns) == (row.agent, row.start_ns) =>
        {
            append(&mut earlier.values, &row.values)
        }
        _ => return waiting.replace(row),
    };
    waiting.take_if(|_| size >= MOST_VALUES)
}

fn append<T: Copy>(values: &mut Vec<T>, more: &[T]) -> usize {
    values.extend(more);
    values.len()
}
