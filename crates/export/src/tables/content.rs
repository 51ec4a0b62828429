//! The columns and rows of each table.

use std::io;

use att_formats::table::{Cell, TableWriter};
use att_model::{CodeRow, DispatchInfo, Origin};

use crate::engines::counter_name;
use crate::excerpt::{Excerpt, LoopsAndWaits, Step};
use crate::walk::Dispatch;
use crate::{Table, source_lines};

macro_rules! cells {
    ($($value:expr),+ $(,)?) => { [$(Cell::from($value)),+] };
}

/// The names of a table's columns.
pub fn columns(table: Table) -> Vec<&'static str> {
    const CODE: &str = "code_object address instruction file line";
    let own: &[&str] = match table {
        Table::Instructions => &["wave index time duration stall idle category loop iteration", CODE],
        Table::Waves => &["wave se cu simd slot begin end hitcount latency stall idle kernel"],
        Table::Iterations => {
            &["wave loop iteration depth full begin end cycles first_index instructions", CODE]
        }
        Table::Counters => &["se cu time counter value"],
        Table::Code => &[CODE, "hitcount latency stall idle source source_text"],
        Table::Waits => &[
            "wave index time class stall",
            CODE,
            "inferred_load_index inferred_load_address inferred_load distance latency estimated",
        ],
        Table::States => &["wave state begin end"],
        Table::Occupancy => &["se cu simd slot time start"],
    };
    ["origin host pid agent dispatch"].iter().chain(own).flat_map(|names| names.split(' ')).collect()
}

/// The columns that open every row.
fn identity(info: &DispatchInfo) -> [Cell<'_>; 5] {
    let origin = match info.origin {
        Origin::Hardware => "hardware",
        Origin::Replayed => "replayed",
        Origin::Synthetic => "synthetic",
    };
    cells![origin, info.host.as_deref(), info.pid, info.gpu.handle, info.launch.dispatch_id]
}

/// The columns that name a line of code.
fn code(row: Option<&CodeRow>) -> [Cell<'_>; 5] {
    let Some(row) = row else { return [Cell::Null; 5] };
    let frame = row.frames().next();
    let (file, line) = (frame.map(|frame| frame.path), frame.and_then(|frame| frame.line));
    cells![row.pc.code_object, row.pc.address, row.text.as_str(), file, line]
}

/// The sums of the stats CSV, which leave out records without a PC.
#[derive(Debug, Clone, Copy, Default)]
struct Sums {
    hits: i64,
    latency: i64,
    stall: i64,
    idle: i64,
}

impl Sums {
    fn add(&mut self, step: Step<'_>) {
        let Some(idle) = step.idle else { return };
        self.hits += 1;
        self.latency = self.latency.saturating_add(step.record.duration.into());
        self.stall = self.stall.saturating_add(step.record.stall.into());
        self.idle = self.idle.saturating_add(idle);
    }

    fn cells(self) -> [Cell<'static>; 4] {
        cells![self.hits, self.latency, self.stall, self.idle]
    }
}

/// One table.
#[derive(Debug)]
pub struct Content {
    pub table: Table,
    pub rows: TableWriter,
    /// For the code table, the sums of each row of the open dispatch.
    sums: Vec<Sums>,
}

impl Content {
    pub fn new(table: Table, rows: TableWriter) -> Self {
        Self { table, rows, sums: Vec::new() }
    }

    pub fn open(&mut self, dispatch: &Dispatch<'_>) {
        if self.table == Table::Code {
            self.sums = vec![Sums::default(); dispatch.code.rows.len()];
        }
    }

    /// Adds the rows that come from one wave.
    pub fn wave(
        &mut self,
        dispatch: &Dispatch<'_>,
        excerpt: Excerpt<'_>,
        analysed: &LoopsAndWaits<'_>,
    ) -> io::Result<()> {
        let (info, name) = (&dispatch.heading.info, excerpt.wave.key.to_string());
        let key_cells = [identity(info).as_slice(), &cells![name.as_str()]].concat();
        match self.table {
            Table::Instructions => self.instructions(&key_cells, excerpt, analysed),
            Table::Waves => self.wave_row(&key_cells, excerpt, info),
            Table::Iterations => self.iterations(&key_cells, excerpt, analysed),
            Table::Waits => self.waits(&key_cells, excerpt, analysed),
            Table::States => (excerpt.states()).try_for_each(|(state, span)| {
                self.rows.add(&[&key_cells, &cells![state.name(), span.start, span.end]])
            }),
            Table::Code => {
                for step in excerpt.steps() {
                    if let Some(sums) = step.record.code.get().and_then(|index| self.sums.get_mut(index)) {
                        sums.add(step);
                    }
                }
                Ok(())
            }
            Table::Counters | Table::Occupancy => Ok(()),
        }
    }

    fn instructions(
        &mut self,
        key_cells: &[Cell<'_>],
        excerpt: Excerpt<'_>,
        analysed: &LoopsAndWaits<'_>,
    ) -> io::Result<()> {
        let mut innermost = analysed.innermost();
        excerpt.steps().try_for_each(|Step { index, record, row, idle }| {
            let (id, number) = innermost(index).map(|nested| (nested.loop_id, nested.number)).unzip();
            let own = cells![
                index,
                record.time,
                record.duration,
                record.stall,
                idle,
                record.category.name(),
                id,
                number
            ];
            self.rows.add(&[key_cells, &own, &code(row)])
        })
    }

    fn wave_row(
        &mut self,
        key_cells: &[Cell<'_>],
        excerpt: Excerpt<'_>,
        info: &DispatchInfo,
    ) -> io::Result<()> {
        let (wave, mut sums) = (excerpt.wave, Sums::default());
        excerpt.steps().for_each(|step| sums.add(step));
        let place =
            cells![wave.key.shader_engine, wave.cu, wave.key.simd, wave.key.slot, wave.begin, wave.end];
        let kernel = info.kernel_name();
        let kernel = kernel.as_deref();
        self.rows.add(&[key_cells, &place, &sums.cells(), &cells![kernel]])
    }

    fn iterations(
        &mut self,
        key_cells: &[Cell<'_>],
        excerpt: Excerpt<'_>,
        analysed: &LoopsAndWaits<'_>,
    ) -> io::Result<()> {
        analysed.iterations.iter().try_for_each(|nested| {
            let (iteration, span) = (nested.iteration, nested.iteration.span);
            let which = cells![iteration.loop_id, iteration.number, nested.depth, iteration.full];
            let size = cells![span.start, span.end, span.cycles(), nested.first, nested.end - nested.first];
            self.rows.add(&[key_cells, &which, &size, &code(excerpt.row(nested.first))])
        })
    }

    fn waits(
        &mut self,
        key_cells: &[Cell<'_>],
        excerpt: Excerpt<'_>,
        analysed: &LoopsAndWaits<'_>,
    ) -> io::Result<()> {
        analysed.waits.iter().try_for_each(|link| {
            let (facts, time) = (link.facts, excerpt.wave.instructions[link.wait].time);
            let wait = cells![link.wait, time, facts.class.name(), facts.stall];
            let row = link.load.and_then(|load| excerpt.row(load));
            let (address, text) = row.map(|row| (row.pc.address, row.text.as_str())).unzip();
            let (distance, latency) = link.load.map(|_| (facts.distance, facts.latency)).unzip();
            let load = cells![link.load, address, text, distance, latency, facts.estimated];
            self.rows.add(&[key_cells, &wait, &code(excerpt.row(link.wait)), &load])
        })
    }

    /// Adds the rows that come from the whole dispatch.
    pub fn close(&mut self, dispatch: &Dispatch<'_>) -> io::Result<()> {
        let info = &dispatch.heading.info;
        let key_cells = identity(info);
        match self.table {
            Table::Code => self.listing(&key_cells, dispatch),
            Table::Counters => dispatch.engines.iter().try_for_each(|engine| {
                engine.readings(info).try_for_each(|reading| {
                    let name = counter_name(info, reading.counter);
                    let own = cells![engine.number(), reading.cu, reading.time, &*name, reading.value];
                    self.rows.add(&[&key_cells, &own])
                })
            }),
            Table::Occupancy => dispatch.engines.iter().try_for_each(|engine| {
                engine.occupancy().try_for_each(|record| {
                    let own = cells![
                        engine.number(),
                        record.cu,
                        record.simd,
                        record.slot,
                        record.time,
                        record.start
                    ];
                    self.rows.add(&[&key_cells, &own])
                })
            }),
            _ => Ok(()),
        }
    }

    fn listing(&mut self, key_cells: &[Cell<'_>], dispatch: &Dispatch<'_>) -> io::Result<()> {
        let texts = source_lines::of(dispatch);
        let rows = dispatch.code.rows.iter().zip(&self.sums).zip(&texts);
        let mut rows: Vec<_> = rows.filter(|((row, _), _)| !row.is_label()).collect();
        rows.sort_by_key(|((row, _), _)| row.pc);
        rows.into_iter().try_for_each(|((row, sums), text)| {
            let source = Some(row.source.as_str()).filter(|source| !source.is_empty());
            self.rows.add(&[key_cells, &code(Some(row)), &sums.cells(), &cells![source, text.as_deref()]])
        })
    }
}
