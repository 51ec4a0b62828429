//! Carries records and ended waves from the thread that reads the tokens to the one that finishes them.

use att_model::{
    CounterSample, DispatchRecord, Event, Info, Occupancy, OtherSimd, RELAY_BATCH, Realtime, Record, Relay,
    ShaderData, relay,
};

use crate::delivery::{Flow, Output};
use crate::outcome::Outcome;
use crate::unstitched::UnstitchedWave;

/// With this, the queue has room for about as many unpacked instructions as the open waves may have.
const LONG_WAVE_DISCOUNT: usize = 16;

/// Runs `read_tokens` on a new thread, or if there is none to be had on this one. `output` runs on this one.
pub(crate) fn on_two_threads(
    read_tokens: &(dyn Fn(&mut dyn Output) -> Outcome + Sync),
    output: &mut dyn Output,
) -> Outcome {
    std::thread::scope(|scope| {
        let (mut sender, messages) = relay::<Message>();
        let Ok(reader) = std::thread::Builder::new().spawn_scoped(scope, move || read_tokens(&mut sender))
        else {
            return read_tokens(output);
        };
        // After a break, dropping the messages stops the reader.
        let _ = { messages }.try_for_each(|message| message.deliver(output));
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A [`Record`] that owns its batch.
enum Message {
    Wave(Box<UnstitchedWave>),
    GfxIp(u8),
    Occupancy(Vec<Occupancy>),
    EarlierOccupancy(Vec<Occupancy>),
    Counters(Vec<CounterSample>),
    Info(Info),
    Event(Event),
    ShaderData(Vec<ShaderData>),
    Realtime(Vec<Realtime>),
    RealtimeFrequency(u64),
    OtherSimd(Vec<OtherSimd>),
    Dispatch(DispatchRecord),
}

impl Output for Relay<Message> {
    fn record(&mut self, record: Record<'_>) -> Flow {
        let (message, size) = match record {
            Record::Wave { .. } => unreachable!("waves come unstitched"),
            Record::GfxIp(gfxip) => (Message::GfxIp(gfxip), 1),
            Record::Occupancy(batch) => (Message::Occupancy(batch.into()), batch.len()),
            Record::EarlierOccupancy(batch) => (Message::EarlierOccupancy(batch.into()), batch.len()),
            Record::Counters(batch) => (Message::Counters(batch.into()), batch.len()),
            Record::Info(info) => (Message::Info(info), 1),
            Record::Event(event) => (Message::Event(event), 1),
            Record::ShaderData(batch) => (Message::ShaderData(batch.into()), batch.len()),
            Record::Realtime(batch) => (Message::Realtime(batch.into()), batch.len()),
            Record::RealtimeFrequency(hertz) => (Message::RealtimeFrequency(hertz), 1),
            Record::OtherSimd(batch) => (Message::OtherSimd(batch.into()), batch.len()),
            Record::Dispatch(dispatch) => (Message::Dispatch(dispatch), 1),
        };
        self.send(message, size)
    }

    fn wave(&mut self, unstitched: UnstitchedWave) -> Flow {
        let memory = unstitched.wave.instructions.capacity();
        // The long waves of a workgroup end together. If they counted in full, they would hold up the tokens.
        let size = memory.max(unstitched.len()).min(RELAY_BATCH).max(memory / LONG_WAVE_DISCOUNT);
        self.send(Message::Wave(Box::new(unstitched)), size)
    }
}

impl Message {
    fn deliver(self, output: &mut dyn Output) -> Flow {
        match self {
            Self::Wave(unstitched) => output.wave(*unstitched),
            Self::GfxIp(gfxip) => output.record(Record::GfxIp(gfxip)),
            Self::Occupancy(batch) => output.record(Record::Occupancy(&batch)),
            Self::EarlierOccupancy(batch) => output.record(Record::EarlierOccupancy(&batch)),
            Self::Counters(batch) => output.record(Record::Counters(&batch)),
            Self::Info(info) => output.record(Record::Info(info)),
            Self::Event(event) => output.record(Record::Event(event)),
            Self::ShaderData(batch) => output.record(Record::ShaderData(&batch)),
            Self::Realtime(batch) => output.record(Record::Realtime(&batch)),
            Self::RealtimeFrequency(hertz) => output.record(Record::RealtimeFrequency(hertz)),
            Self::OtherSimd(batch) => output.record(Record::OtherSimd(&batch)),
            Self::Dispatch(dispatch) => output.record(Record::Dispatch(dispatch)),
        }
    }
}
