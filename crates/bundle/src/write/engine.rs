//! The records of one shader engine other than its waves, written as they arrive.

use std::fs::File;
use std::path::{Path, PathBuf};

use att_model::{CounterSample, IoContext, OtherSimd, Realtime, Record, Result, ShaderData};

use crate::names;
use crate::write::line::Line;
use crate::write::occupancy::OccupancyLog;
use crate::write::spill::Spill;
use crate::write::text::Text;

/// A file of one batch of records, with their first and last time.
pub(crate) type BatchFile = (String, i64, i64);

/// Takes the records of one shader engine.
pub struct EngineWriter {
    ui_folder: PathBuf,
    counters: Option<Text<File>>,
    files: EngineFiles,
}

/// What an [`EngineWriter`] leaves for the files that cover all engines.
#[derive(Debug)]
pub struct EngineFiles {
    pub(crate) shader_engine: u32,
    pub(crate) occupancy: OccupancyLog,
    pub(crate) shader_data: Vec<BatchFile>,
    pub(crate) other_simd: Vec<BatchFile>,
    /// The readings as JSON, each followed by a comma.
    realtime: Spill,
    frequency: Option<u64>,
}

impl EngineWriter {
    pub(crate) fn new(ui_folder: &Path, scratch: &Path, shader_engine: u32) -> Self {
        let spill = |name: &str| Spill::new(scratch.join(format!("{name}{shader_engine}")));
        let files = EngineFiles {
            shader_engine,
            occupancy: OccupancyLog::new(shader_engine, spill("occupancy")),
            shader_data: Vec::new(),
            other_simd: Vec::new(),
            realtime: spill("realtime"),
            frequency: None,
        };
        Self { ui_folder: ui_folder.to_owned(), counters: None, files }
    }

    /// Writes or keeps a record. Waves go to [`BundleWriter::add_wave`](crate::BundleWriter::add_wave).
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let occupancy = &mut self.files.occupancy;
        match *record {
            Record::Occupancy(records) => occupancy.add(records).at("write in", &self.ui_folder)?,
            Record::EarlierOccupancy(records) => occupancy.add_earlier(records),
            Record::Event(event) => occupancy.events.push(event),
            Record::Dispatch(dispatch) => occupancy.dispatches.push(dispatch),
            Record::Counters(samples @ [_, ..]) => self.add_counters(samples)?,
            Record::ShaderData(records @ [first, ..]) => self.add_shader_data(records, first.time)?,
            Record::OtherSimd(records @ [first, ..]) => self.add_other_simd(records, first)?,
            Record::Realtime(readings) => self.add_realtime(readings)?,
            Record::RealtimeFrequency(frequency) => self.files.frequency = Some(frequency),
            _ => {}
        }
        Ok(())
    }

    /// Closes the engine's own files.
    pub fn finish(self) -> Result<EngineFiles> {
        if let Some(mut text) = self.counters {
            text.end_list();
            text.push("}");
            text.finish().at("write", self.ui_folder.join(names::counters(self.files.shader_engine)))?;
        }
        Ok(self.files)
    }

    fn add_counters(&mut self, samples: &[CounterSample]) -> Result<()> {
        let text = match &mut self.counters {
            Some(text) => text,
            None => {
                let path = self.ui_folder.join(names::counters(self.files.shader_engine));
                let text = self.counters.insert(Text::new(File::create_new(&path).at("create", &path)?));
                text.push(r#"{"data":["#);
                text
            }
        };
        text.rows(samples, |line, sample| {
            line.number(sample.time);
            sample.counts.iter().for_each(|&count| line.number(count));
            line.number(sample.cu);
            line.number(sample.bank);
        });
        Ok(())
    }

    fn add_realtime(&mut self, readings: &[Realtime]) -> Result<()> {
        let mut text = Text::new(&mut self.files.realtime);
        text.rows(readings, |line, reading| {
            line.number(reading.shader_clock);
            line.unsigned(reading.realtime_clock);
        });
        text.finish().map(drop).at("write in", &self.ui_folder)
    }

    fn add_shader_data(&mut self, records: &[ShaderData], begin: i64) -> Result<()> {
        let name = format!("shaderdata_{}_{}.json", self.files.shader_engine, self.files.shader_data.len());
        let end = records.last().map_or(begin, |last| last.time);
        let head = format!(
            r#"{{"type":"shaderdata","begin_time":{begin},"end_time":{end},"records_schema":["time","value","cu","simd","wave_id","flags"],"records_count":{},"records":["#,
            records.len()
        );
        write_batch(&self.ui_folder.join(&name), &head, records, |line, record| {
            line.number(record.time);
            line.unsigned(record.value);
            [record.cu, record.simd, record.slot, record.flags]
                .into_iter()
                .for_each(|field| line.number(field));
        })?;
        self.files.shader_data.push((name, begin, end));
        Ok(())
    }

    fn add_other_simd(&mut self, records: &[OtherSimd], first: &OtherSimd) -> Result<()> {
        let name = format!("other_simd_se{}_{}.json", self.files.shader_engine, self.files.other_simd.len());
        let (begin, last) = (first.time, records.last().unwrap_or(first));
        let end = last.time.wrapping_add(last.cycles.into());
        let head = format!(
            r#"{{"type":"OTHER_SIMD_INSTRUCTIONS","begin_time":{begin},"end_time":{end},"wgp":{},"instructions_schema":["time","duration","category"],"instructions_count":{},"instructions":["#,
            first.wgp,
            records.len()
        );
        write_batch(&self.ui_folder.join(&name), &head, records, |line, record| {
            line.number(record.time);
            line.number(record.cycles);
            line.number(record.category.0);
        })?;
        self.files.other_simd.push((name, begin, end));
        Ok(())
    }
}

fn write_batch<T>(path: &Path, head: &str, records: &[T], row: impl Fn(&mut Line<'_>, &T)) -> Result<()> {
    Text::file(path, |text| {
        text.push(head);
        text.rows(records, row);
        text.end_list();
        text.push("}");
        Ok(())
    })
}

/// Writes `realtime.json`, if any engine read that clock. `engines` are in the order of their keys.
pub(crate) fn write_realtime(ui_folder: &Path, engines: &mut [EngineFiles]) -> Result<()> {
    if engines.iter().all(|engine| engine.realtime.len() == 0) {
        return Ok(());
    }
    let frequency = engines.iter().find_map(|engine| engine.frequency).unwrap_or(0);
    Text::file(&ui_folder.join(names::REALTIME), |text: &mut Text<_>| {
        text.push("{");
        for engine in engines.iter_mut().filter(|engine| engine.realtime.len() > 0) {
            text.push(format!(r#""SE{}":["#, engine.shader_engine));
            text.push(&*engine.realtime.finish()?);
            text.end_list();
            text.push(",");
        }
        text.push(format!(
            r#""metadata":{{"descriptor":"[gfx_clock, realtime_clock]","frequency":{frequency}}}}}"#
        ));
        Ok(())
    })
}
