//! The reader, on forms that the real bundles at hand do not have.

use att_bundle::Bundle;
use att_model::{Code, CodeIndex, Error, Pc, WaveSource};
use att_testkit::entries;
use serde_json::json;

use crate::bundle_files::sample::{Sample, WAVE, read};

fn rows_of_the_loop(sample: &Sample) -> Vec<CodeIndex> {
    read(&sample.ui()).0[0].instructions.iter().map(|record| record.code).collect()
}

#[test]
fn everything_in_a_bundle_is_read() {
    let sample = Sample::new();
    let (waves, trace) = read(&sample.ui());
    assert_eq!(waves.iter().map(|wave| (wave.key.simd, wave.end)).collect::<Vec<_>>(), [(1, 160), (0, 200)]);
    assert_eq!((trace.info.kernel_name().as_deref(), trace.info.launch.dispatch_id), (Some("k()"), 3));
    assert_eq!(trace.marker_names[&5], "main loop");
    let engine = &trace.engines[0];
    assert_eq!(engine.occupancy[0].pc, Pc::new(2, 256));
    assert_eq!((engine.counters[0].counts, engine.shader_data[0].value), ([1, 2, 3, 4], 22));
    assert_eq!((engine.realtime[0].realtime_clock, engine.realtime_frequency), (5000, None));
    assert_eq!((engine.health.waves, engine.health.instructions), (2, 11));
    assert_eq!(Bundle::open(&sample.ui()).unwrap().source_text("/src/k.hip").unwrap(), "void k() {}");
}

#[test]
fn indentation_line_ends_and_a_byte_order_mark_change_nothing() {
    let sample = Sample::new();
    let before = format!("{:?}", read(&sample.ui()));
    for path in entries(&sample.ui()).iter().filter(|path| path.extension().unwrap() == "json") {
        let name = path.file_name().unwrap().to_str().unwrap();
        sample.write(name, format!("\u{feff}{:#}\n", sample.json(name)).replace('\n', "\r\n"));
    }
    assert_eq!(format!("{:?}", read(&sample.ui())), before);
    assert_eq!(sample.validate().errors, [""; 0]);
}

#[test]
fn a_slots_waves_stay_in_order_even_if_their_ends_do_not() {
    let sample = Sample::new();
    let slot = json!({"0": ["se0_sm0_sl0_wv0.json", 190, 200], "1": [WAVE, 100, 160]});
    sample.set("filenames.json", "/wave_filenames/0", Some(json!({"0": {"0": slot}})));
    assert_eq!(read(&sample.ui()).0.iter().map(|wave| wave.key.number).collect::<Vec<_>>(), [0, 1]);
}

#[test]
fn a_label_or_an_unknown_id_means_no_pc_and_a_huge_id_is_just_an_id() {
    let sample = Sample::new();
    sample.set("code.json", "/code/1/2", Some(json!(u32::MAX)));
    for (place, id) in [(0, u32::MAX), (1, 0), (2, 77)] {
        sample.set(WAVE, &format!("/wave/instructions/{place}/4"), Some(json!(id)));
    }
    assert_eq!(rows_of_the_loop(&sample)[..3], [CodeIndex(1), CodeIndex::NONE, CodeIndex::NONE]);
}

#[test]
fn of_two_rows_with_one_id_the_nearer_is_taken() {
    let sample = Sample::new();
    let before = rows_of_the_loop(&sample);
    let mut code = sample.json("code.json")["code"].clone();
    code.as_array_mut().unwrap().push(json!(["s_nop 0", 0, 2, "", 2, 16, 0, 0, 0, 0]));
    sample.set("code.json", "/code", Some(code));
    assert_eq!(rows_of_the_loop(&sample), before);
    let validation = att_input::validate(&sample.ui()).unwrap();
    assert!(validation.warnings[0].contains("1 row ids each name several"), "{validation:#?}");
}

#[test]
fn an_index_cannot_lead_out_of_its_folder() {
    for name in ["../se0.json", "/se0.json", "..", "", "a/b"] {
        let sample = Sample::new();
        sample.set("filenames.json", "/wave_filenames/0/0/0/0/0", Some(json!(name)));
        assert!(Bundle::open(&sample.ui()).unwrap_err().message.contains("not the name of a file"), "{name}");
    }
}

#[test]
fn the_sidecar_says_what_the_bundle_cannot() {
    let sample = Sample::new();
    sample.sidecar(|sidecar| {
        sidecar.dispatch.gpu.gfx_target = Some("gfx942".into());
        sidecar.engines[0].problems.push(Error::new("buffer_full", ""));
    });
    let (_, trace) = read(&sample.ui());
    assert_eq!(trace.info.gpu.gfx_target.as_deref(), Some("gfx942"));
    assert!(trace.engines[0].health.has(Code::BufferFull));
}

#[test]
fn the_fuzzing_entry_reaches_the_readers() {
    let sample = Sample::new();
    let [code, wave] = ["code.json", WAVE].map(|name| sample.json(name).to_string());
    // Any object passes for occupancy and for clock readings, as unknown keys are allowed.
    assert_eq!(att_bundle::fuzzing::read_as_every_file(code.as_bytes(), wave.as_bytes()), 4);
    assert_eq!(att_bundle::fuzzing::read_as_every_file(b"", b""), 0);
}
