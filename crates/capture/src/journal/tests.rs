use att_model::{CodeObject, Kernel, Launch, Origin, Shape};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn sample() -> Vec<u8> {
    let shape = Shape {
        kernel_id: 1,
        agent: 406,
        grid: Some([256, 2, 1]),
        lds_bytes: Some(4096),
        ..Shape::default()
    };
    let process = Header { version: VERSION, pid: 7, origin: Origin::Replayed, ..Header::default() };
    let launch = Launch { dispatch_id: 12, number: Some(2), shape, ..Launch::default() };
    let engine = |shader_engine| Engine { agent: 406, dispatch_id: 12, shader_engine, ..Engine::default() };
    let symbol = "_Z4gemmIfEvPT_i.kd".to_owned();
    let mut text = Vec::new();
    for entry in [
        Entry::Process(process),
        Entry::Agent(Agent {
            spec: Gpu { handle: 406, gfx_target: Some("gfx942".into()), ..Gpu::default() },
            ..Agent::default()
        }),
        Entry::CodeObject(CodeObject { id: 3, load_delta: 0x7000, load_size: 64, ..CodeObject::default() }),
        Entry::Kernel(Kernel {
            id: 1,
            symbol,
            arch_vgprs: Some(24),
            accum_vgprs: Some(8),
            ..Kernel::default()
        }),
        Entry::Trace(Trace { agent: 406, launch, engine_mask: 0b101, ..Trace::default() }),
        Entry::Launches(LaunchBatch {
            shapes: vec![shape],
            first_shape: 0,
            enqueued: vec![(12, 2, 0), (10, 0, 0), (11, 1, 0)],
            base_ns: 1000,
            completed: vec![(12, 5, 70)],
        }),
        Entry::Counts(vec![(1, 9, 8)]),
        Entry::Engine(engine(0)),
        Entry::Engine(engine(2)),
    ] {
        entry.append_to(&mut text);
    }
    text
}

#[test]
fn the_lines_add_up() {
    let journal = Journal::parse(&sample()).unwrap();
    let ids: Vec<_> = journal.process.launches.iter().map(|launch| launch.dispatch_id).collect();
    assert_eq!(ids, [10, 11, 12]);
    assert_eq!((journal.process.kernels[&1].launches, journal.process.kernels[&1].counted_launches), (9, 8));
    assert_eq!(journal.loads(), [CodeObjectLoad { id: 3, address: 0x7000, size: 64 }]);
    assert_eq!(journal.process.launches[0].duration_ns(), None);
    let trace = journal.trace(406, 12).unwrap();
    assert!(trace.is_complete());
    assert_eq!((trace.launch.start_ns, trace.launch.duration_ns()), (Some(1005), Some(70)));

    let info = journal.dispatch_info(trace);
    assert_eq!(info.kernel_name().as_deref(), Some("void gemm<float>(float*, int)"));
    assert_eq!(info.mangled_kernel(), Some("_Z4gemmIfEvPT_i"));
    assert_eq!(
        (info.launch.number, info.launch.shape.grid, info.origin),
        (Some(2), Some([256, 2, 1]), Origin::Replayed)
    );
    assert_eq!((info.resources.vgprs, info.resources.lds_bytes), (Some(32), Some(4096)));
}

#[test]
fn a_journal_cut_anywhere_keeps_its_whole_lines() {
    let text = sample();
    let first = text.iter().position(|&byte| byte == b'\n').unwrap();
    assert_eq!(Journal::parse(&text[..first - 1]).unwrap_err().code, "journal_invalid");
    for length in first..text.len() - 1 {
        let journal = Journal::parse(&text[..length]).unwrap();
        assert_eq!(journal.damaged_lines, 0);
        assert!(!journal.traces.iter().any(Trace::is_complete));
    }
}

#[test]
fn later_entries_are_passed_over_and_damaged_ones_counted() {
    let text = String::from_utf8(sample()).unwrap().replace('\n', "\r\n");
    let text =
        format!("\u{feff}{text}{{\"novel\":{{\"a\":1}}}}\n\n{{\"kernel\":7}}\nrubbish\n{{\"end\":5}}\n");
    let mut expected = Journal { damaged_lines: 2, finalised: true, ..Journal::parse(&sample()).unwrap() };
    expected.process.end_ns = Some(5);
    assert_eq!(Journal::parse(text.as_bytes()).unwrap(), expected);
}

#[test]
fn a_gpu_and_a_launch_keep_their_keys_and_store_the_unknown_as_blank() {
    let gpu = r#"{"agent":{"handle":9,"index":0,"node_id":2,"gfx_target":"gfx942","product":"","shader_engines":32,"compute_units":304,"memory_bytes":0,"visible":true,"selected":true,"engine_mask":1}}"#;
    let trace = r#"{"trace":{"agent":9,"launch":{"dispatch_id":4,"number":0,"shape":{"kernel_id":1,"agent":9,"queue":0,"thread":0,"grid":[0,0,0],"workgroup":[0,0,0],"lds_bytes":0,"scratch_bytes":0},"start_ns":0,"end_ns":0},"label":null,"engine_mask":1,"capacity":8}}"#;
    for line in [gpu, trace] {
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Entry>(line).unwrap()).unwrap(), line);
    }
    let journal =
        Journal::parse(format!("{{\"process\":{{\"version\":1}}}}\n{gpu}\n{trace}\n").as_bytes()).unwrap();
    let DispatchInfo { gpu, launch, resources, .. } = journal.dispatch_info(&journal.traces[0]);
    assert_eq!((gpu.index, gpu.name, gpu.memory_bytes), (Some(0), None, None));
    assert_eq!((launch.number, launch.shape.grid, resources.lds_bytes), (None, None, None));
}

#[test]
fn a_later_version_is_refused_by_name() {
    assert_eq!(Journal::parse(br#"{"process":{"version":2}}"#).unwrap_err().code, "journal_version");
}

#[test]
fn launches_can_be_left_out() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(crate::layout::JOURNAL), sample()).unwrap();
    let (whole, quick) = (Journal::read(folder.path()), Journal::read_without_launches(folder.path()));
    let (whole, quick) = (whole.unwrap(), quick.unwrap());
    assert!(quick.process.launches.is_empty());
    assert_eq!(quick.process.kernels, whole.process.kernels);
    let stored = |journal: &Journal| serde_json::to_value(journal.dispatch_info(&journal.traces[0])).unwrap();
    assert_eq!(stored(&quick), stored(&whole));
}

#[test]
fn a_file_whose_line_was_never_written_still_counts() {
    let (folder, text) = (tempfile::tempdir().unwrap(), sample());
    std::fs::write(folder.path().join(crate::layout::JOURNAL), &text[..text.len() - 9]).unwrap();
    assert!(Journal::read(folder.path()).unwrap().traces[0].missing_engines().eq([2]));
    std::fs::write(folder.path().join("_406_shader_engine_2_12.att"), [0; 8]).unwrap();
    let trace = &Journal::read(folder.path()).unwrap().traces[0];
    assert!(trace.is_complete() && trace.engines[1].bytes == 8);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn one_damaged_byte_costs_two_lines_at_most(place: prop::sample::Index, byte: u8) {
        let mut text = sample();
        let first = text.iter().position(|&byte| byte == b'\n').unwrap() + 1;
        *place.get_mut(&mut text[first..]) = byte;
        let journal = Journal::parse(&text).unwrap();
        prop_assert!(journal.damaged_lines <= 2);
        prop_assert!(journal.traces.iter().all(|trace| journal.dispatch_info(trace).pid == Some(7)));
    }
}
