//! Records as MessagePack. These are serde's bytes, made without its calls, for which the application would pay.

use att_model::service::*;
use att_model::{Launch, Shape};

pub(super) trait Pack {
    fn pack(&self, out: &mut Vec<u8>);
}

/// Appends a marker and the number after it, in one step.
#[inline(always)]
fn marked<const BYTES: usize>(marker: u8, number: [u8; BYTES], out: &mut Vec<u8>) {
    let (mut bytes, end) = ([marker; 9], out.len() + 1 + BYTES);
    bytes[1..=BYTES].copy_from_slice(&number);
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

#[inline]
pub(super) fn array_header(length: usize, out: &mut Vec<u8>) {
    match length {
        ..16 => out.push(0x90 | length as u8),
        16..0x1_0000 => marked(0xDC, (length as u16).to_be_bytes(), out),
        _ => marked(0xDD, (length as u32).to_be_bytes(), out),
    }
}

/// Its header has the longest form, and is filled in last.
#[inline]
pub(super) fn array_of_unknown_length(items: impl Iterator<Item = impl Pack>, out: &mut Vec<u8>) {
    marked(0xDD, [0; 4], out);
    let (start, mut length) = (out.len(), 0_u32);
    for item in items {
        item.pack(out);
        length += 1;
    }
    out[start - 4..start].copy_from_slice(&length.to_be_bytes());
}

/// Appends a text whose bytes are known to be UTF-8.
#[inline(always)]
pub(super) fn text(bytes: &[u8], out: &mut Vec<u8>) {
    match bytes.len() {
        length @ ..32 => out.push(0xA0 | length as u8),
        length @ 32..0x100 => marked(0xD9, [length as u8], out),
        length @ 0x100..0x1_0000 => marked(0xDA, (length as u16).to_be_bytes(), out),
        length => marked(0xDB, (length as u32).to_be_bytes(), out),
    }
    append_text(bytes, out);
}

/// Most texts are so short that a call of `memcpy` would cost more than two copies of a fixed size.
#[inline(always)]
fn append_text(bytes: &[u8], out: &mut Vec<u8>) {
    match bytes.len() {
        1 => out.push(bytes[0]),
        8..16 => overlapping::<8>(bytes, out),
        16..=32 => overlapping::<16>(bytes, out),
        _ => out.extend_from_slice(bytes),
    }
}

/// Appends from `PART` to twice `PART` bytes.
#[inline(always)]
fn overlapping<const PART: usize>(bytes: &[u8], out: &mut Vec<u8>) {
    let (start, second) = (out.len(), bytes.len() - PART);
    out.extend_from_slice(&bytes[..PART]);
    out.truncate(start + second);
    out.extend_from_slice(&bytes[second..][..PART]);
}

/// Starts the map whose one key names a record's kind.
#[inline(always)]
pub(super) fn kind(name: &str, out: &mut Vec<u8>) {
    out.push(0x81);
    name.pack(out);
}

impl Pack for u64 {
    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        match *self {
            ..0x80 => out.push(*self as u8),
            0x80..0x100 => marked(0xCC, [*self as u8], out),
            0x100..0x1_0000 => marked(0xCD, (*self as u16).to_be_bytes(), out),
            0x1_0000..0x1_0000_0000 => marked(0xCE, (*self as u32).to_be_bytes(), out),
            _ => marked(0xCF, self.to_be_bytes(), out),
        }
    }
}

macro_rules! narrow_numbers {
    ($($number:ty),*) => {$(
        impl Pack for $number {
            #[inline(always)]
            fn pack(&self, out: &mut Vec<u8>) {
                u64::from(*self).pack(out);
            }
        }
    )*};
}
narrow_numbers!(u8, u16, u32);

impl Pack for f64 {
    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        marked(0xCB, self.to_be_bytes(), out);
    }
}

impl Pack for bool {
    fn pack(&self, out: &mut Vec<u8>) {
        out.push(0xC2 | u8::from(*self));
    }
}

impl Pack for &str {
    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        text(self.as_bytes(), out);
    }
}

impl Pack for String {
    fn pack(&self, out: &mut Vec<u8>) {
        text(self.as_bytes(), out);
    }
}

impl<T: Pack> Pack for Option<T> {
    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.pack(out),
            None => out.push(0xC0),
        }
    }
}

impl<T: Pack> Pack for [T] {
    #[inline]
    fn pack(&self, out: &mut Vec<u8>) {
        array_header(self.len(), out);
        self.iter().for_each(|item| item.pack(out));
    }
}

impl<T: Pack, const LENGTH: usize> Pack for [T; LENGTH] {
    #[inline]
    fn pack(&self, out: &mut Vec<u8>) {
        self[..].pack(out);
    }
}

impl<A: Pack, B: Pack> Pack for (A, B) {
    fn pack(&self, out: &mut Vec<u8>) {
        array_header(2, out);
        self.0.pack(out);
        self.1.pack(out);
    }
}

/// Packs each struct as the array of its fields. All must be named, in their order, so a new one is not
/// forgotten. A field with `unwrap_or_default` is one that serde stores as zeros where it is unknown.
macro_rules! structs {
    ($($name:ident $(<$life:lifetime>)? { $($field:ident $(.$method:ident)?),* })*) => {$(
        impl Pack for $name $(<$life>)? {
            #[inline]
            fn pack(&self, out: &mut Vec<u8>) {
                let Self { $($field),* } = self;
                array_header([$(stringify!($field)),*].len(), out);
                $($field $(.$method())? .pack(out);)*
            }
        }
    )*};
}

structs! {
    Launch { dispatch_id, number.unwrap_or_default, shape, start_ns.unwrap_or_default, end_ns.unwrap_or_default }
    Shape {
        kernel_id, agent, queue, thread.unwrap_or_default, grid.unwrap_or_default, workgroup.unwrap_or_default,
        lds_bytes, scratch_bytes
    }
    Call<'_> { domain, function, message, thread, correlation, parent, start_ns, end_ns, arguments, hip_error }
    Argument<'_> { type_name, name, value }
    TimedLaunch<'_> { launch, correlation, stream, renamed }
    MemoryCopy<'_> {
        direction, source, destination, bytes, source_address, destination_address, thread, correlation, stream,
        start_ns, end_ns
    }
    Allocation<'_> { operation, agent, address, bytes, thread, correlation, stream, start_ns, end_ns }
    ScratchUse<'_> { operation, agent, queue, flags, bytes, thread, correlation, start_ns, end_ns }
    CounterValue { counter, value, place }
    LaunchCounters { launch, correlation, stream, values, renamed }
    DeviceCounters { agent, start_ns, end_ns, values }
    SpmSamples { launch, correlation, is_after_loss, values }
    PcSample<'_> {
        time_ns, dispatch_id, correlation, pc, instruction, source, exec_mask, hardware_id, workgroup,
        wave_in_workgroup, state
    }
    SampleState { issued, instruction_type, stall_reason, resident_waves, snapshot, memory_counters }
}

impl Pack for ServiceRecord<'_> {
    fn pack(&self, out: &mut Vec<u8>) {
        #[inline(always)]
        fn named(name: &str, fields: &impl Pack, out: &mut Vec<u8>) {
            kind(name, out);
            fields.pack(out);
        }
        match self {
            Self::Call(it) => named("call", it, out),
            Self::Launch(it) => named("launch", it, out),
            Self::Copy(it) => named("copy", it, out),
            Self::Allocation(it) => named("allocation", it, out),
            Self::Scratch(it) => named("scratch", it, out),
            Self::Counters(it) => named("counters", it, out),
            Self::DeviceCounters(it) => named("device_counters", it, out),
            Self::Spm(it) => named("spm", it, out),
            Self::Sample(it) => named("sample", it, out),
            Self::InvalidSamples(it) => named("invalid_samples", it, out),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;
    use serde_json::{Value, json};

    use super::*;

    #[track_caller]
    fn assert_as_serde(value: &(impl Pack + Serialize + ?Sized)) {
        let mut packed = Vec::new();
        value.pack(&mut packed);
        assert_eq!(packed, rmp_serde::to_vec(value).unwrap());
    }

    #[test]
    fn numbers_texts_and_lists_are_serdes_at_every_width() {
        (0..64).flat_map(|bit| [1_u64 << bit, (1 << bit) - 1]).for_each(|number| assert_as_serde(&number));
        let letters = "abcdefghijklmnopqrstuvwxyz0123456789";
        (0..=letters.len()).for_each(|length| assert_as_serde(&&letters[..length]));
        for length in [0, 15, 16, 31, 32, 255, 256, 65_535, 65_536] {
            assert_as_serde(&"x".repeat(length));
            assert_as_serde(&vec![true; length][..]);
        }
    }

    /// Gives each field a value of its own, so that two in the wrong order show.
    fn fill(field: &str, value: &mut Value, next: &mut u64) {
        *next += 1;
        match (field, &mut *value) {
            (_, Value::Object(fields)) => fields.iter_mut().for_each(|(name, it)| fill(name, it, next)),
            (_, Value::Array(items)) => items.iter_mut().for_each(|item| fill("", item, next)),
            (_, Value::String(_)) | ("message" | "renamed" | "instruction", _) => {
                *value = json!(next.to_string())
            }
            (_, Value::Bool(_)) => *value = json!(true),
            _ => *value = json!(*next),
        }
    }

    #[test]
    fn every_kind_is_serdes_when_blank_and_when_full() {
        let value = CounterValue { place: Some([0; 6]), ..CounterValue::default() };
        let sample = PcSample {
            pc: Some((0, 0)),
            source: Some(""),
            workgroup: Some([0; 3]),
            state: Some(SampleState::default()),
            ..PcSample::default()
        };
        for record in [
            ServiceRecord::Call(Call { arguments: vec![Argument::default()], ..Call::default() }),
            ServiceRecord::Launch(TimedLaunch::default()),
            ServiceRecord::Copy(MemoryCopy::default()),
            ServiceRecord::Allocation(Allocation::default()),
            ServiceRecord::Scratch(ScratchUse::default()),
            ServiceRecord::Counters(LaunchCounters { values: vec![value], ..LaunchCounters::default() }),
            ServiceRecord::DeviceCounters(DeviceCounters {
                values: vec![value],
                ..DeviceCounters::default()
            }),
            ServiceRecord::Spm(SpmSamples { values: vec![(0, value)], ..SpmSamples::default() }),
            ServiceRecord::Sample(sample),
            ServiceRecord::InvalidSamples(0),
        ] {
            assert_as_serde(&record);
            let mut fields = serde_json::to_value(&record).unwrap();
            fill("", &mut fields, &mut 0);
            assert_as_serde(&serde_json::from_str::<ServiceRecord<'_>>(&fields.to_string()).unwrap());
        }
    }
}
