//! A run, its waves and their code: the types that the other crates share.
//!
//! Times in a trace are shader-clock cycles. Each shader engine of each dispatch has its own zero.

pub mod blank_is_unknown;
mod chip;
mod code;
mod codes;
mod dispatch;
mod error;
pub mod formula;
mod health;
mod marker;
pub mod names;
mod packed;
mod partial;
mod pattern;
pub mod prefetch;
mod process;
mod record;
mod relay;
mod run;
pub mod service;
mod share;
mod source;
mod sync;
mod text;
pub mod units;
pub mod varint;
mod wave;

pub use blank_is_unknown::known;
pub use chip::{Chip, GfxVersion, gfxip};
pub use code::{CodeIndex, CodeRow, CodeTable, Pc, SourceFrame};
pub use codes::{Code, Section};
pub use dispatch::{DispatchInfo, Origin, TraceSettings};
pub use error::{Error, IoContext, Result};
pub use health::EngineHealth;
pub use marker::MarkerLayout;
pub use packed::{BlockStore, LongList, Packable, PackedItem, PackedList, PackedPart, Stretch};
pub use partial::{
    InUse, PARTIAL_PREFIX, create_in_use, partial_file, partial_folder, sweep, sweep_partial_files,
};
pub use pattern::WavePattern;
pub use process::{
    AgentProperties, CodeObject, CodeObjectLoad, CounterInfo, Gpu, HostFunction, Kernel, KernelResources,
    Launch, Process, Property, Shape, work_items,
};
pub use record::{
    CounterSample, Disassembly, DispatchRecord, Event, Info, Occupancy, OtherSimd, Realtime, Record,
    RecordSink, ShaderData,
};
pub use relay::{HUGE_ITEM, RELAY_BATCH, Relay, Spares, relay};
pub use run::Run;
pub use share::fair_shares;
pub use source::{EngineRecords, MemorySource, PackedWaveVisitor, RowTotal, Trace, WaveSource, WaveVisitor};
pub use sync::lock;
pub use text::{
    aligned_columns, counted, parse_integer, printable, quotable_lines, serialize_path, shell_quoted,
    shortened, spreadsheet_text, thousands, without_bom,
};
pub use wave::{Category, Instruction, StateSpan, Wave, WaveKey, WaveState};
