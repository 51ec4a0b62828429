//! One decoding of a dispatch, for its bundle and for a reader's first stream.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use att_model::{
    BlockStore, CodeTable, DispatchInfo, EngineHealth, Error, Instruction, PackedWaveVisitor, Record, Result,
    StateSpan, Trace, Wave, WaveSource, WaveVisitor, lock,
};

use crate::RawSource;
use crate::collector::Collector;
use crate::engine::EngineSink;
use crate::listing::Listing;
use crate::stream::{Engines, LongWaves};

/// Is given a dispatch while that is decoded.
pub type Reader<'a> = &'a (dyn Fn(&dyn WaveSource) + Sync);

/// Decodes the trace at a position into the bundle, and into a collector if there is one.
pub(super) type WriteEngine<'a> =
    &'a (dyn Fn(usize, Option<&mut Collector<'_>>) -> Result<EngineHealth> + Sync);

/// A sink, and a collector that gets copies for as long as it wants them.
pub(super) struct Both<'a, 'c, S>(pub &'a mut S, pub Option<&'a mut Collector<'c>>);

impl<S: EngineSink> EngineSink for Both<'_, '_, S> {
    fn needs_states(&self) -> bool {
        self.0.needs_states() || self.1.as_ref().is_some_and(|collector| collector.needs_states())
    }

    fn piece(&mut self, instructions: &[Instruction], states: &[StateSpan]) {
        self.1.iter_mut().for_each(|collector| collector.piece(instructions, states));
        self.0.piece(instructions, states);
    }

    fn wave(&mut self, code: &Arc<CodeTable>, wave: &mut Wave) -> ControlFlow<()> {
        self.1.iter_mut().for_each(|collector| collector.copy_of_wave(code, wave));
        self.1.take_if(|collector| collector.stopped);
        self.0.wave(code, wave)
    }

    fn record(&mut self, record: &Record<'_>) -> ControlFlow<()> {
        self.1.iter_mut().for_each(|collector| _ = collector.record(record));
        self.0.record(record)
    }
}

/// A source whose first stream writes the bundle too.
struct Shared<'a> {
    source: RawSource,
    engines: Engines<'a>,
    has_streamed: AtomicBool,
}

/// Gives `source` to the reader, and writes its `engines`, whatever the reader does.
pub(super) fn write_and_read(
    source: RawSource,
    reader: Reader<'_>,
    (listing, store): (&Listing, &Arc<BlockStore>),
    engines: usize,
    write: WriteEngine<'_>,
) -> Result<()> {
    let (written, failure) = (AtomicUsize::new(0), Mutex::<Option<Error>>::default());
    let decode = &|position, collector: &mut Collector<'_>| {
        written.store(position + 1, Relaxed);
        write(position, Some(collector)).inspect_err(|error| *lock(&failure) = Some(error.clone()))
    };
    reader(&Shared { source, engines: Engines { listing, store, decode }, has_streamed: false.into() });
    lock(&failure).take().map_or(Ok(()), Err)?;
    (written.load(Relaxed)..engines).try_for_each(|position| write(position, None).map(drop))
}

impl Shared<'_> {
    fn stream_as(&self, form: LongWaves, visit: &mut PackedWaveVisitor<'_>) -> Result<Trace> {
        match self.has_streamed.swap(true, Relaxed) {
            false => self.source.stream_of(self.engines, form, visit),
            true => self.source.stream_alone(form, visit),
        }
    }
}

impl WaveSource for Shared<'_> {
    fn info(&self) -> &DispatchInfo {
        self.source.info()
    }

    fn gfxip(&self) -> Option<u8> {
        self.source.gfxip()
    }

    fn stream(&self, visit: &mut WaveVisitor<'_>) -> Result<Trace> {
        self.stream_as(LongWaves::Whole, &mut |code, wave, _| visit(code, wave))
    }

    fn stream_instructions(&self, visit: &mut PackedWaveVisitor<'_>) -> Result<Trace> {
        self.stream_as(LongWaves::Packed, visit)
    }

    fn source_text(&self, path: &str) -> Option<String> {
        self.source.source_text(path)
    }
}
