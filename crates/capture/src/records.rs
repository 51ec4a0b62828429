//! The file of a process's service records, appended to as they arrive.
//!
//! After [`HEADER`], each record is its length in four little-endian bytes, and then MessagePack: a map whose
//! one key names the kind, with the fields as an array. Within a version, kinds and fields are only added.

mod functions;
mod pack;
mod shapes;

use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;

use att_model::service::{CounterValue, RecordVisitor, ServiceRecord, TimedLaunch};
use att_model::{Code, IoContext, Result};

use functions::{CALLED, FUNCTION, Functions};
pub use functions::{Called, Function, Values};
use pack::Pack;
use shapes::{COUNTED, RAN, SHAPE, Shapes};

/// How the file starts. The last byte is the version.
pub const HEADER: [u8; 8] = *b"attrecs\x01";

/// No record is longer, so a greater length is damage.
const LONGEST_RECORD: u32 = 64 << 20;

/// Appends a record's MessagePack alone.
pub fn encode(record: &ServiceRecord<'_>, bytes: &mut Vec<u8>) {
    record.pack(bytes);
}

/// The reverse of [`encode`]. Not being generic, it is compiled once for all readers.
pub fn decode(bytes: &[u8]) -> io::Result<ServiceRecord<'_>> {
    rmp_serde::from_slice(bytes).map_err(io::Error::other)
}

/// Appends a record's bytes.
pub fn append(record: &ServiceRecord<'_>, bytes: &mut Vec<u8>) {
    with_length(bytes, |bytes| record.pack(bytes));
}

#[inline]
fn with_length(bytes: &mut Vec<u8>, pack: impl FnOnce(&mut Vec<u8>)) {
    let start = bytes.len();
    bytes.extend_from_slice(&[0; 4]);
    pack(bytes);
    let length = (bytes.len() - start - 4) as u32;
    bytes[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

/// Makes records for one file. The bytes of several encoders may take turns in it.
#[derive(Debug, Default)]
pub struct Encoder {
    /// The records that have yet to be written. Whoever writes them writes all, and calls [`Self::clear`].
    pub bytes: Vec<u8>,
    /// By id, the functions that it has put into the file.
    has_function: Vec<bool>,
    /// The slots that `bytes` fills. Between two writes, another encoder may fill them otherwise.
    shapes: Shapes,
}

impl Encoder {
    /// Adds a record.
    pub fn push(&mut self, record: &ServiceRecord<'_>) {
        append(record, &mut self.bytes);
    }

    /// Starts anew, once the records have been written.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.shapes.forget();
    }

    /// Adds a launch in its short form. Readers get it whole.
    #[inline]
    pub fn push_launch(&mut self, launch: &TimedLaunch<'_>) {
        self.shapes.append(launch, &mut self.bytes);
    }

    /// The same, with the launch's counters.
    #[inline]
    pub fn push_counters(&mut self, launch: &TimedLaunch<'_>, values: impl Iterator<Item = CounterValue>) {
        self.shapes.append_counted(launch, values, &mut self.bytes);
    }

    /// Adds a call in its short form. Readers get it whole.
    #[inline]
    pub fn push_call(
        &mut self,
        function: Function<'_>,
        call: &Called<'_>,
        add_values: impl FnOnce(&mut Values<'_>),
    ) {
        if self.has_function.get(function.id as usize) != Some(&true) {
            self.push_function(function);
        }
        with_length(&mut self.bytes, |bytes| call.pack(function.id, add_values, bytes));
    }

    fn push_function(&mut self, function: Function<'_>) {
        let id = function.id as usize;
        self.has_function.resize(self.has_function.len().max(id + 1), false);
        self.has_function[id] = true;
        with_length(&mut self.bytes, |bytes| function.pack(bytes));
    }
}

/// Reads the file at `path` from `input`, and returns how many records were damaged or of a later release.
/// A torn last one, as a kill leaves it, does not count.
pub fn read(mut input: impl BufRead, path: &Path, visit: &mut RecordVisitor<'_>) -> Result<u64> {
    let mut header = [0; HEADER.len()];
    if !fill(&mut input, &mut header).at("read", path)? {
        return Ok(0);
    }
    if header != HEADER {
        return Err(Code::JournalVersion
            .error(format!("{} holds no records of a version that this att-launch reads", path.display()))
            .hint("use the att-launch that made the capture, or a newer one"));
    }
    let (mut length, mut bytes, mut unreadable) = ([0; 4], Vec::new(), 0);
    let (mut functions, mut shapes) = (Functions::default(), Shapes::default());
    while fill(&mut input, &mut length).at("read", path)? {
        let length = u32::from_le_bytes(length);
        if length > LONGEST_RECORD {
            return Ok(unreadable + 1);
        }
        bytes.resize(length as usize, 0);
        if !fill(&mut input, &mut bytes).at("read", path)? {
            break;
        }
        if let Some(fields) = bytes.strip_prefix(FUNCTION) {
            unreadable += u64::from(functions.learn(fields).is_none());
            continue;
        }
        if bytes.strip_prefix(SHAPE).and_then(|fields| shapes.learn(fields)).is_some() {
            continue;
        }
        let record = if let Some(fields) = bytes.strip_prefix(CALLED) {
            functions.call(fields).map(ServiceRecord::Call)
        } else if let Some(fields) = bytes.strip_prefix(RAN) {
            shapes.launch(fields).map(ServiceRecord::Launch)
        } else if let Some(fields) = bytes.strip_prefix(COUNTED) {
            shapes.counters(fields).map(ServiceRecord::Counters)
        } else {
            decode(&bytes).ok()
        };
        match record {
            Some(record) if visit(&record).is_break() => break,
            Some(_) => {}
            None => {
                // A launch with another's shape would be worse than none.
                if bytes.starts_with(SHAPE) {
                    shapes.forget();
                }
                unreadable += 1;
            }
        }
    }
    Ok(unreadable)
}

/// Returns whether the input had that many bytes left.
fn fill(input: &mut impl Read, bytes: &mut [u8]) -> io::Result<bool> {
    match input.read_exact(bytes) {
        Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => Ok(false),
        other => other.map(|()| true),
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use att_model::service::{Argument, Call, LaunchCounters, PcSample, TimedLaunch};
    use att_model::{Launch, Shape};

    use super::*;

    fn records() -> Vec<ServiceRecord<'static>> {
        let arguments = vec![Argument { type_name: "size_t", name: "size", value: "4096" }];
        let shape = Shape { grid: Some([8, 1, 1]), scratch_bytes: Some(4), ..Shape::default() };
        let launch = Launch { dispatch_id: 3, shape, start_ns: Some(u64::MAX), ..Launch::default() };
        vec![
            ServiceRecord::Call(Call {
                function: "hipMalloc",
                start_ns: 5,
                end_ns: 7,
                arguments,
                ..Call::default()
            }),
            ServiceRecord::Launch(TimedLaunch { launch, renamed: Some("step"), ..TimedLaunch::default() }),
            ServiceRecord::Sample(PcSample { pc: Some((2, 8040)), ..PcSample::default() }),
        ]
    }

    /// How many records were read, all as they were written, and how many were not.
    fn counts(bytes: &[u8]) -> (usize, u64) {
        let (expected, mut count) = (records(), 0);
        let unreadable = read(bytes, Path::new("file"), &mut |record| {
            assert_eq!(*record, expected[count]);
            count += 1;
            ControlFlow::Continue(())
        });
        (count, unreadable.unwrap())
    }

    #[test]
    fn a_torn_end_and_an_unknown_kind_cost_only_themselves() {
        let mut bytes = HEADER.to_vec();
        bytes.extend([4, 0, 0, 0, 0x81, 0xA1, b'x', 0x90]);
        records().iter().for_each(|record| append(record, &mut bytes));
        assert_eq!(counts(&bytes), (3, 1));
        assert_eq!(counts(&bytes[..bytes.len() - 1]), (2, 1));
    }

    /// The records of a file after its header, and how many were damaged.
    fn printed(bytes: &[u8]) -> (Vec<String>, u64) {
        let mut all = Vec::new();
        let damaged = read(&[&HEADER, bytes].concat()[..], Path::new("file"), &mut |record| {
            all.push(format!("{record:?}"));
            ControlFlow::Continue(())
        });
        (all, damaged.unwrap())
    }

    fn launch(dispatch_id: u64, kernel_id: u64, queue: u64) -> TimedLaunch<'static> {
        let shape = Shape { kernel_id, queue, grid: Some([8, 1, 1]), lds_bytes: Some(0), ..Shape::default() };
        let [start_ns, end_ns] = [3, 4].map(|period| att_model::known(dispatch_id % period));
        let launch =
            Launch { dispatch_id, number: att_model::known(dispatch_id / 2), shape, start_ns, end_ns };
        TimedLaunch { launch, correlation: Some(7), stream: Some(0), renamed: Some("step") }
    }

    #[test]
    fn short_launches_are_read_as_long_ones_though_encoders_and_kernels_share_slots() {
        let (mut encoders, mut short, mut long) = (<[Encoder; 2]>::default(), Vec::new(), Vec::new());
        for write in 0..4 {
            let (encoder, queue) = (&mut encoders[write % 2], write as u64 % 2);
            for (id, kernel) in (1..).zip([1, 1, 2, 129, 1, 2, 2, 1]) {
                encoder.push_launch(&launch(id, kernel, queue));
                append(&ServiceRecord::Launch(launch(id, kernel, queue)), &mut long);
            }
            short.extend(&encoder.bytes);
            encoder.clear();
        }
        assert_eq!((printed(&short), printed(&long).0.len()), (printed(&long), 32));
    }

    #[test]
    fn a_launch_whose_shape_is_damaged_does_not_get_the_one_before() {
        let mut encoder = Encoder::default();
        encoder.push_launch(&launch(1, 1, 1));
        let fields_of_second_shape = encoder.bytes.len() + 4 + SHAPE.len();
        encoder.push_launch(&launch(2, 1, 2));
        encoder.bytes[fields_of_second_shape] = 0xC1;
        let (launches, damaged) = printed(&encoder.bytes);
        assert_eq!((launches.len(), damaged), (1, 2));
    }

    #[test]
    fn short_counters_are_read_as_long_ones() {
        let (mut encoder, mut long) = (Encoder::default(), Vec::new());
        for (id, count) in [(1, 0), (2, 1), (3, 300)] {
            let value =
                |index: u16| CounterValue { counter: 9, value: index.into(), place: Some([index; 6]) };
            let values: Vec<_> = (0..count).map(value).collect();
            let timed @ TimedLaunch { launch, correlation, stream, renamed } = launch(id, id % 2, 1);
            encoder.push_counters(&timed, values.iter().copied());
            let renamed = renamed.map(str::to_owned);
            append(
                &ServiceRecord::Counters(LaunchCounters { launch, correlation, stream, values, renamed }),
                &mut long,
            );
        }
        let (records, damaged) = printed(&encoder.bytes);
        assert_eq!((records.len(), damaged), (3, 0));
        assert_eq!(records, printed(&long).0);
    }

    #[test]
    fn a_call_is_read_with_its_result_and_without() {
        let (mut encoder, mut long) = (Encoder::default(), Vec::new());
        for hip_error in [Some(700), None] {
            let function = Function { id: 1, domain: "", name: "", parameters: &[] };
            encoder.push_call(function, &Called { hip_error, ..Called::default() }, |_| {});
            append(&ServiceRecord::Call(Call { hip_error, ..Call::default() }), &mut long);
        }
        // The long form from before calls had results.
        let earlier = b"\x10\0\0\0\x81\xA4call\x99\xA0\xA0\xC0\0\0\xC0\0\0\x90";
        let (calls, damaged) = printed(&encoder.bytes);
        assert_eq!((&calls, damaged), (&printed(&long).0, 0));
        assert_eq!(printed(earlier).0, calls[1..]);
    }

    #[test]
    fn a_short_call_is_read_whole_unless_its_function_is_missing() {
        let parameters = &[("size_t".to_owned(), "size".to_owned())];
        let function = Function { id: 300, domain: "", name: "hipMalloc", parameters };
        let (mut encoder, call) =
            (Encoder::default(), Called { start_ns: 5, end_ns: 7, ..Called::default() });
        let mut next_call = || {
            encoder.push_call(function, &call, |values| values.push(b"4096"));
            [&HEADER[..], &std::mem::take(&mut encoder.bytes)].concat()
        };
        assert_eq!([counts(&next_call()), counts(&next_call())], [(1, 0), (0, 1)]);
    }
}
