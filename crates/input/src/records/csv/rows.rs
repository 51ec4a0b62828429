//! Turns a row into a record, and fills the process's tables from what the rows name.

use att_model::service::{
    Allocation, Call, CounterValue, DeviceCounters, LaunchCounters, MemoryCopy, PcSample, SampleState,
    ScratchUse, ServiceRecord, SpmSamples, TimedLaunch,
};
use att_model::{CounterInfo, Kernel, Launch, Process, Result, Shape, known};
use rustc_hash::FxHashMap;

use super::agents::Machine;
use super::table::{Cells, Column, Layout};
use crate::records::sample_names;
use crate::records::table_kind::Kind;

/// The ids of kernels that have none of their own start here, beyond any of the SDK's.
const FIRST_FREE_KERNEL_ID: u64 = 1 << 31;
/// Streamed counters may join the process of a database, so their ids lie beyond any of its own.
const FIRST_STREAMED_COUNTER_ID: u64 = 1 << 50;

/// The ids that a process's kernels and counters have got.
#[derive(Debug, Clone, Default)]
pub(super) struct Ids {
    /// By name, and by the id in the table: `--kernel-rename` gives one id many names.
    kernels: FxHashMap<String, FxHashMap<u64, u64>>,
    counters: FxHashMap<String, u64>,
}

/// Reads the rows of one process.
pub(super) struct RowReader<'a> {
    pub process: &'a mut Process,
    pub ids: &'a mut Ids,
    pub machine: &'a Machine,
    /// Of [`counter_columns`].
    pub counter_columns: &'a [(usize, String)],
}

/// The columns that each hold a counter, with its name.
pub(super) fn counter_columns(layout: &Layout) -> Vec<(usize, String)> {
    let titles = layout.header.titles.iter().enumerate().filter(|_| layout.kind == Kind::CounterColumns);
    titles.filter_map(|(position, title)| Some((position, counter_name(title)?))).collect()
}

/// The SDK's spelling of a title that starts with a hardware block, whatever its letter case.
fn counter_name(title: &str) -> Option<String> {
    const BLOCKS: [&str; 19] = [
        "CPC", "CPF", "CPG", "GCEA", "GDS", "GL1A", "GL1C", "GL2A", "GL2C", "GRBM", "SPI", "SQ", "SQC", "TA",
        "TCA", "TCC", "TCP", "TD", "XCC",
    ];
    let name = title.to_ascii_uppercase().replace([' ', '-'], "_");
    let (block, _) = name.split_once('_')?;
    let in_lower_case = ["_sum", "_avr", "_min", "_max"]
        .iter()
        .find_map(|end| Some(name.strip_suffix(&end.to_ascii_uppercase())?.to_owned() + end));
    BLOCKS.contains(&block).then(|| in_lower_case.unwrap_or(name.clone()))
}

impl RowReader<'_> {
    /// `None` for a row that names nothing, as one of sums does.
    pub fn record<'r>(&mut self, cells: Cells<'r>) -> Result<Option<ServiceRecord<'r>>> {
        let names = |columns: &[Column]| columns.iter().any(|&column| !cells.text(column).is_empty());
        Ok(Some(match cells.layout.kind {
            Kind::Kernels if names(&[Column::KernelName, Column::RecordKind]) => {
                // We leave the times of a launch empty if it was never seen to complete.
                let (start_ns, end_ns) =
                    names(&[Column::Start, Column::End]).then(|| times(cells)).transpose()?.unzip();
                if start_ns.is_none() && cells.row.width() < cells.layout.header.titles.len() {
                    return Err(cells.wrong(cells.layout.position(Column::Start), "is missing"));
                }
                let launch = Launch { start_ns, end_ns, ..self.launch(cells)? };
                let (correlation, stream) =
                    (cells.number(Column::Correlation)?, cells.number(Column::Stream)?);
                ServiceRecord::Launch(TimedLaunch { launch, correlation, stream, renamed: None })
            }
            Kind::Counters | Kind::CounterColumns if names(&[Column::KernelName, Column::CounterName]) => {
                ServiceRecord::Counters(self.counters(cells)?)
            }
            Kind::Spm if names(&[Column::CounterName]) => ServiceRecord::Spm(self.spm(cells)?),
            Kind::DeviceCounters if names(&[Column::CounterName]) => {
                let (agent, (start_ns, end_ns)) =
                    (self.machine.handle(cells, Column::Agent)?.unwrap_or(0), times(cells)?);
                let values = vec![self.named_value(cells)?];
                ServiceRecord::DeviceCounters(DeviceCounters { agent, start_ns, end_ns, values })
            }
            Kind::Calls if names(&[Column::Function, Column::Domain]) => ServiceRecord::Call(call(cells)?),
            Kind::Copies | Kind::Allocations | Kind::Scratch if names(&[Column::Operation]) => {
                self.memory(cells)?
            }
            Kind::Samples if names(&[Column::Dispatch]) => ServiceRecord::Sample(sample(cells)?),
            _ => return Ok(None),
        }))
    }

    /// Without its times.
    fn launch(&mut self, cells: Cells<'_>) -> Result<Launch> {
        let size = |[x, y, z]: [Column; 3]| -> Result<Option<[u32; 3]>> {
            let [y, z] = [cells.small_number(y)?, cells.small_number(z)?].map(|size| size.unwrap_or(1));
            // The product of all three can pass 32 bits, and then tells no shape.
            Ok(cells.number(x)?.and_then(|x| Some([x.try_into().ok()?, y, z])))
        };
        let shape = Shape {
            kernel_id: self.kernel_id(cells)?,
            agent: self.machine.handle(cells, Column::Agent)?.unwrap_or(0),
            queue: cells.number(Column::Queue)?.unwrap_or(0),
            thread: cells.number(Column::Thread)?,
            grid: size([Column::GridX, Column::GridY, Column::GridZ])?,
            workgroup: size([Column::WorkgroupX, Column::WorkgroupY, Column::WorkgroupZ])?,
            lds_bytes: cells.small_number(Column::Lds)?,
            scratch_bytes: cells.small_number(Column::Scratch)?,
        };
        Ok(Launch { dispatch_id: cells.number(Column::Dispatch)?.unwrap_or(0), shape, ..Launch::default() })
    }

    fn kernel_id(&mut self, cells: Cells<'_>) -> Result<u64> {
        let (name, stated) = (cells.text(Column::KernelName), cells.number(Column::KernelId)?.unwrap_or(0));
        if name.is_empty() {
            // A table without names may stand beside one that has them.
            return Ok(if cells.layout.position(Column::KernelName).is_none() { stated } else { 0 });
        }
        if let Some(&id) = self.ids.kernels.get(name).and_then(|ids| ids.get(&stated)) {
            return Ok(id);
        }
        let kernels = &mut self.process.kernels;
        let is_free = (1..FIRST_FREE_KERNEL_ID).contains(&stated) && !kernels.contains_key(&stated);
        let id = if is_free { stated } else { FIRST_FREE_KERNEL_ID + kernels.len() as u64 };
        let kernel = Kernel {
            id,
            symbol: name.to_owned(),
            display_name: Some(name.to_owned()),
            sgprs: cells.small_number(Column::Sgprs)?,
            arch_vgprs: cells.small_number(Column::Vgprs)?,
            accum_vgprs: cells.small_number(Column::Agprs)?,
            lds_bytes: cells.small_number(Column::Lds)?,
            scratch_bytes: cells.small_number(Column::Scratch)?,
            ..Kernel::default()
        };
        kernels.insert(id, kernel);
        self.ids.kernels.entry(name.to_owned()).or_default().insert(stated, id);
        Ok(id)
    }

    fn counters(&mut self, cells: Cells<'_>) -> Result<LaunchCounters> {
        let mut launch = self.launch(cells)?;
        if cells.layout.rounded_time.is_none() {
            let [start, end] = [cells.number(Column::Start)?, cells.number(Column::End)?];
            (launch.start_ns, launch.end_ns) = (start.and_then(known), end.and_then(known));
        }
        let mut values = Vec::new();
        if cells.layout.kind == Kind::Counters {
            values.push(self.named_value(cells)?);
        }
        for (column, name) in self.counter_columns {
            if !cells.row.text(Some(*column)).is_empty() {
                values.push(self.value(name, 1, cells.fraction(Some(*column))?));
            }
        }
        let correlation = cells.number(Column::Correlation)?;
        Ok(LaunchCounters { launch, correlation, values, ..LaunchCounters::default() })
    }

    fn spm(&mut self, cells: Cells<'_>) -> Result<SpmSamples> {
        use Column::{Aid, Instance, ShaderArray, ShaderEngine, Wgp, Xcc};
        let mut place = [0; 6];
        for (part, column) in place.iter_mut().zip([Xcc, Aid, ShaderEngine, ShaderArray, Wgp, Instance]) {
            *part = cells.number(column)?.unwrap_or(0).try_into().unwrap_or(u16::MAX);
        }
        let value = CounterValue {
            place: (!cells.text(Xcc).is_empty()).then_some(place),
            ..self.named_value(cells)?
        };
        Ok(SpmSamples {
            launch: self.launch(cells)?,
            correlation: cells.number(Column::Correlation)?,
            is_after_loss: cells.number(Column::AfterLoss)? == Some(1),
            values: vec![(cells.needed_number(Column::GpuTime)?, value)],
        })
    }

    /// The value of a row that names its counter.
    fn named_value(&mut self, cells: Cells<'_>) -> Result<CounterValue> {
        let value = cells.fraction(cells.layout.position(Column::CounterValue))?;
        let first_id = if cells.layout.kind == Kind::Spm { FIRST_STREAMED_COUNTER_ID } else { 1 };
        Ok(self.value(cells.text(Column::CounterName), first_id, value))
    }

    fn value(&mut self, name: &str, first_id: u64, value: f64) -> CounterValue {
        let counter = self.ids.counters.get(name).copied().unwrap_or_else(|| {
            let id = first_id + self.ids.counters.len() as u64;
            self.ids.counters.insert(name.to_owned(), id);
            self.process
                .counters
                .insert(id, CounterInfo { id, name: name.to_owned(), ..CounterInfo::default() });
            id
        });
        CounterValue { counter, value, place: None }
    }

    fn memory<'r>(&self, cells: Cells<'r>) -> Result<ServiceRecord<'r>> {
        let (operation, (start_ns, end_ns)) = (cells.text(Column::Operation), times(cells)?);
        let (thread, correlation) = (cells.number(Column::Thread)?, cells.number(Column::Correlation)?);
        let (stream, bytes) = (cells.number(Column::Stream)?, cells.number(Column::Bytes)?);
        let agent = self.machine.handle(cells, Column::Agent)?;
        Ok(match cells.layout.kind {
            Kind::Copies => ServiceRecord::Copy(MemoryCopy {
                direction: operation,
                source: self.machine.handle(cells, Column::Source)?,
                destination: self.machine.handle(cells, Column::Destination)?,
                bytes,
                thread,
                correlation,
                stream,
                start_ns,
                end_ns,
                ..MemoryCopy::default()
            }),
            Kind::Allocations => {
                let (address, bytes) = (cells.number(Column::Address)?.unwrap_or(0), bytes.unwrap_or(0));
                ServiceRecord::Allocation(Allocation {
                    operation,
                    agent,
                    address,
                    bytes,
                    thread,
                    correlation,
                    stream,
                    start_ns,
                    end_ns,
                })
            }
            _ => ServiceRecord::Scratch(ScratchUse {
                operation,
                agent: agent.unwrap_or(0),
                queue: cells.number(Column::Queue)?.unwrap_or(0),
                flags: cells.small_number(Column::Flags)?.unwrap_or(0),
                bytes,
                thread,
                correlation,
                start_ns,
                end_ns,
            }),
        })
    }
}

/// The start and the end of a row that says nothing without them.
fn times(cells: Cells<'_>) -> Result<(u64, u64)> {
    if cells.layout.rounded_time.is_some() {
        let error =
            cells.wrong(cells.layout.position(Column::Start), "has been rounded, so no duration is left");
        return Err(error.hint("give the file as the profiler wrote it, or save its times as whole numbers"));
    }
    let (start, end) = (cells.needed_number(Column::Start)?, cells.needed_number(Column::End)?);
    if cells.row.is_torn && end < start {
        return Err(cells.wrong(cells.layout.position(Column::End), "lies before the start"));
    }
    Ok((start, end))
}

fn call(cells: Cells<'_>) -> Result<Call<'_>> {
    let (domain, name, (start_ns, end_ns)) =
        (cells.text(Column::Domain), cells.text(Column::Function), times(cells)?);
    // A marker's text stands in the place of its function.
    let (function, message) = match domain.starts_with("MARKER_CORE") && !name.starts_with("roctx") {
        true if start_ns == end_ns => ("roctxMarkA", Some(name)),
        true => ("roctxThreadRangeA", Some(name)),
        false => (name, None),
    };
    let thread = cells.number(Column::Thread)?.unwrap_or(0);
    let correlation = cells.number(Column::Correlation)?.unwrap_or(0);
    Ok(Call { domain, function, message, thread, correlation, start_ns, end_ns, ..Call::default() })
}

fn sample(cells: Cells<'_>) -> Result<PcSample<'_>> {
    let resident_waves = cells.small_number(Column::Waves)?.unwrap_or(0);
    let state = cells.number(Column::Issued)?.map(|issued| SampleState {
        issued: issued != 0,
        instruction_type: sample_names::instruction_type(cells.text(Column::InstructionType)),
        stall_reason: sample_names::stall_reason(cells.text(Column::StallReason)),
        resident_waves,
        ..SampleState::default()
    });
    Ok(PcSample {
        time_ns: cells.number(Column::Start)?.filter(|_| cells.layout.rounded_time.is_none()).unwrap_or(0),
        dispatch_id: cells.needed_number(Column::Dispatch)?,
        correlation: cells.number(Column::Correlation)?,
        instruction: known(cells.text(Column::Instruction)),
        source: known(cells.text(Column::Comment)),
        exec_mask: cells.number(Column::ExecMask)?.unwrap_or(0),
        state,
        ..PcSample::default()
    })
}
