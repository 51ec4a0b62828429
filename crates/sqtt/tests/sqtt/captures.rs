//! Real captures against the records of AMD's decoder 0.2.0: every field, the order and the batches.

use std::fmt::{Arguments, Write};
use std::ops::ControlFlow;

use att_model::{Pc, Record, Wave};
use att_testkit::{Capture, read_maybe_compressed, shared_or_skip};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::Listing;

fn listing(capture: &Capture) -> Listing {
    let mut listing = Listing::default();
    let objects = capture.facts["code_objects"].as_array().unwrap();
    for (object, (id, base)) in objects.iter().zip(capture.load_addresses()) {
        let name = object["file"].as_str().unwrap().replace(".out", ".isa.txt");
        let text = read_maybe_compressed(&capture.folder.join("expected").join(name));
        for line in str::from_utf8(&text).unwrap().lines().filter(|line| !line.ends_with("<invalid>")) {
            let [address, size, text] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let address = att_model::parse_integer(address).unwrap();
            for pc in [Pc::new(id, address), Pc::new(0, base + address)] {
                listing.0.insert(pc, (text.to_owned(), size.parse().unwrap()));
            }
        }
    }
    listing
}

/// Prints records as the expected files have them, and compares line by line.
struct Comparison<'a> {
    file: &'a str,
    expected: std::str::Lines<'a>,
    digests: bool,
    call: usize,
    line: String,
}

impl Comparison<'_> {
    fn check(&mut self, kind: &str, fields: Arguments<'_>) {
        self.line.clear();
        write!(self.line, r#"{{"call":{},"type":"{kind}",{fields}}}"#, self.call).unwrap();
        let (found, expected) = (self.line.as_str(), self.expected.next().unwrap_or_default());
        if found != expected {
            let same = found.bytes().zip(expected.bytes()).take_while(|(a, b)| a == b).count();
            let near = |line: &str| line[same.saturating_sub(200)..line.len().min(same + 200)].to_owned();
            panic!(
                "{}, call {}:\n   found {}\nexpected {}",
                self.file,
                self.call,
                near(found),
                near(expected)
            );
        }
    }

    fn list<const N: usize>(&self, rows: impl ExactSizeIterator<Item = [i64; N]>) -> String {
        let (count, mut digits) = (rows.len(), itoa::Buffer::new());
        let mut text = String::from("[");
        for (index, row) in rows.enumerate() {
            text.push_str(if index == 0 { "[" } else { ",[" });
            for number in row {
                text.push_str(digits.format(number));
                text.push(',');
            }
            text.pop();
            text.push(']');
        }
        text.push(']');
        if !self.digests {
            return text;
        }
        let digest: String = Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect();
        format!(r#"{{"count":{count},"sha256":"{digest}"}}"#)
    }

    #[rustfmt::skip]
    fn wave(&mut self, wave: &Wave, pcs: &[Pc]) {
        let timeline = self.list(wave.timeline.iter().map(|span| [span.state.0.into(), span.duration.into()]));
        let instructions = self.list(wave.instructions.iter().map(|i| {
            let pc = i.code.get().map_or(Pc::NULL, |index| pcs[index]);
            [i.category.0.into(), i.stall.into(), i.duration.into(), i.time, pc.code_object as i64, pc.address as i64]
        }));
        self.check("wave", format_args!(
            r#""cu":{},"simd":{},"wave_id":{},"contexts":{},"dispatcher":{},"workgroup_id":{},"cluster_id":{},"reserved":0,"size":64,"begin_time":{},"end_time":{},"timeline":{timeline},"instructions":{instructions}"#,
            wave.cu, wave.key.simd, wave.key.slot, wave.contexts, wave.dispatcher, wave.workgroup_id,
            wave.cluster_id, wave.begin, wave.end,
        ));
    }

    #[rustfmt::skip]
    fn record(&mut self, record: Record<'_>) {
        match record {
            Record::GfxIp(major) => self.check("gfxip", format_args!(r#""major":{major},"count":0"#)),
            Record::Wave { wave, pcs } => self.wave(wave, pcs),
            Record::Info(info) => panic!("{}: no capture is damaged, yet {info:?}", self.file),
            Record::EarlierOccupancy(_) => panic!("only `decode_streaming` sends those"),
            Record::RealtimeFrequency(hz) => self.check("rt_frequency", format_args!(r#""hz":{hz}"#)),
            Record::Occupancy(batch) => batch.iter().for_each(|r| self.check("occupancy", format_args!(
                r#""code_object_id":{},"address":{},"time":{},"reserved":0,"cu":{},"simd":{},"wave_id":{},"start":{},"me_id":{},"pipe_id":{},"is_ext":{},"workgroup_id":{},"cluster_id":{},"rsvd":0"#,
                r.pc.code_object, r.pc.address, r.time, r.cu, r.simd, r.slot, u8::from(r.start), r.me_id,
                r.pipe_id, u8::from(r.is_ext), r.workgroup_id, r.cluster_id,
            ))),
            Record::Counters(batch) => batch.iter().for_each(|r| self.check("perfevent", format_args!(
                r#""time":{},"events":[{},{},{},{}],"cu":{},"bank":{}"#,
                r.time, r.counts[0], r.counts[1], r.counts[2], r.counts[3], r.cu, r.bank,
            ))),
            Record::Event(r) => self.check("event", format_args!(
                r#""size":40,"time":{},"event":{},"me_id":{},"pipe_id":{},"flags":{},"payload":{},"byte_offset":{}"#,
                r.time, r.kind, r.me_id, r.pipe_id, r.flags, r.payload, r.byte_offset,
            )),
            Record::ShaderData(batch) => batch.iter().for_each(|r| self.check("shaderdata", format_args!(
                r#""time":{},"value":{},"cu":{},"simd":{},"wave_id":{},"flags":{},"reserved":0"#,
                r.time, r.value, r.cu, r.simd, r.slot, r.flags,
            ))),
            Record::Realtime(batch) => batch.iter().for_each(|r| self.check("realtime", format_args!(
                r#""shader_clock":{},"realtime_clock":{},"reserved":0"#, r.shader_clock, r.realtime_clock,
            ))),
            Record::OtherSimd(batch) => batch.iter().for_each(|r| self.check("inst_other_simd", format_args!(
                r#""size":24,"time":{},"cycles":{},"wgp":{},"category":{}"#, r.time, r.cycles, r.wgp, r.category.0,
            ))),
            Record::Dispatch(r) => self.check("dispatch", format_args!(
                r#""size":80,"time":{},"me_id":{},"pipe_id":{},"user_sgprs":{},"flags":{},"vgprs":{},"sgprs":{},"lds_size":{},"thread_dim":[{},{},{}],"dispatch_pkt_addr":{},"byte_offset":{},"code_object_id":{},"address":{}"#,
                r.time, r.me_id, r.pipe_id, r.user_sgprs, r.flags, r.vgprs, r.sgprs, r.lds_size, r.thread_dim[0],
                r.thread_dim[1], r.thread_dim[2], r.packet_address, r.byte_offset, r.entry.code_object, r.entry.address,
            )),
        }
        self.call += 1;
    }
}

fn check_file(capture: &Capture, engine: &Value, listing: &mut Listing) {
    let (name, without_pc) = (engine["file"].as_str().unwrap(), engine["without_pc"].as_u64().unwrap());
    let bytes = read_maybe_compressed(&capture.folder.join(name));
    let records = capture.folder.join("expected").join(name.replace(".att", ".records.jsonl"));
    let expected = String::from_utf8(read_maybe_compressed(&records)).unwrap();
    let file = &format!("{}/{name}", capture.name);
    let digests = capture.facts["oracle"]["records"] == "digest";
    let mut comparison =
        Comparison { file, expected: expected.lines(), digests, call: 0, line: String::new() };
    let outcome = att_sqtt::decode(&bytes, listing, &mut |record| {
        comparison.record(record);
        ControlFlow::Continue(())
    });
    let last = comparison.expected.next().unwrap();
    assert!(last.starts_with(r#"{"type":"end","status":0,"#), "{file} lacks {last:.200}");
    assert_eq!((outcome.failure, outcome.unknown_tokens), (None, 0), "{file}");
    assert_eq!(att_sqtt::code_object_loads(&bytes), outcome.loads, "{file}");
    // AMD's own PCs are out of step in that one capture.
    assert_eq!(outcome.lines_skipped > 0, capture.name == "gfx1201-wavesync" && without_pc > 0, "{file}");
}

fn check_family(prefix: &str, count: usize) {
    let mut captures = shared_or_skip!().captures();
    captures.retain(|capture| capture.name.starts_with(prefix));
    assert!(captures.len() >= count, "only {} captures of {prefix}", captures.len());
    for capture in captures {
        let mut listing = listing(&capture);
        for dispatch in capture.facts["dispatches"].as_array().unwrap() {
            for engine in dispatch["shader_engines"].as_array().unwrap() {
                check_file(&capture, engine, &mut listing);
            }
        }
    }
}

#[test]
fn gfx9_equals_amds_records() {
    check_family("gfx9", 15);
}

#[test]
fn gfx10_equals_amds_records() {
    check_family("gfx10", 1);
}

#[test]
fn gfx11_equals_amds_records() {
    check_family("gfx11", 9);
}

#[test]
fn gfx12_equals_amds_records() {
    check_family("gfx12", 11);
}
