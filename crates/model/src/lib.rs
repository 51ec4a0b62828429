//! Waves, instructions and the code table: the types that the other crates share.
//!
//! All times are shader-clock cycles. Each shader engine of each dispatch has its own zero.

mod chip;
mod code;
mod codes;
mod dispatch;
mod error;
mod marker;
mod partial;
mod pattern;
mod record;
mod share;
mod source;
mod sync;
mod text;
mod wave;

pub use chip::{Chip, gfxip};
pub use code::{CodeIndex, CodeRow, CodeTable, Pc, SourceFrame};
pub use codes::{Code, Section};
pub use dispatch::{CodeObjectLoad, DispatchInfo, EngineHealth, KernelResources, Origin, TraceSettings};
pub use error::{Error, IoContext, Result};
pub use marker::MarkerLayout;
pub use partial::{InUse, PARTIAL_PREFIX, create_in_use, partial_file, sweep, sweep_partial_files};
pub use pattern::WavePattern;
pub use record::{
    CounterSample, Disassembly, DispatchRecord, Event, Info, Occupancy, OtherSimd, Realtime, Record,
    RecordSink, ShaderData,
};
pub use share::fair_shares;
pub use source::{EngineRecords, MemorySource, RowTotal, Trace, WaveSource, WaveVisitor};
pub use sync::lock;
pub use text::{
    aligned_columns, counted, parse_integer, printable, quotable_lines, serialize_path, shortened,
    spreadsheet_text, thousands, without_bom,
};
pub use wave::{Category, Instruction, StateSpan, Wave, WaveKey, WaveState, prefetch_after};
