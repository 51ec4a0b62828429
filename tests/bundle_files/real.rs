//! Reading and validating bundles that rocprofv3 wrote.

use std::path::{Path, PathBuf};

use att_bundle::{Bundle, Level};
use att_input::validate;
use att_model::{Code, Pc, Trace};
use att_testkit::{entries, shared_or_skip};

use crate::bundle_files::sample::{codes, read};

fn ui_folder(root: &Path) -> PathBuf {
    entries(root).into_iter().find(|path| path.is_dir()).unwrap()
}

#[test]
fn published_bundles_give_their_counts() {
    let shared = shared_or_skip!();
    for (name, counts, kernel) in [
        ("flydsl-flash-attention", (8, 43_360, 2070), "flash"),
        ("flydsl-gemm", (12, 81_024, 429), "kernel_gemm_0"),
        ("flydsl-moe", (24, 51_176, 997), "moe"),
        ("hipkittens-gemm", (8, 32_392, 601), "micro_tk("),
    ] {
        let (waves, trace) = read(&ui_folder(shared.bundle(name).path()));
        let instructions: usize = waves.iter().map(|wave| wave.instructions.len()).sum();
        assert_eq!((waves.len(), instructions, trace.code.rows.len()), counts, "{name}");
        assert!(trace.info.kernel_name().unwrap().contains(kernel), "{:?}", trace.info.kernel);
        assert!(waves.is_sorted_by_key(|wave| (wave.key.shader_engine, wave.end)), "{name}");
        assert!(trace.engines.iter().all(|engine| engine.health.problems.is_empty()), "{name}");
    }
}

#[test]
fn packed_occupancy_equals_the_rows_of_the_same_capture() {
    let shared = shared_or_skip!();
    let (old_waves, old) = read(&ui_folder(shared.bundle("triton-prerelease").path()));
    let (_, new) =
        read(&ui_folder(shared.capture("gfx950-triton_gemm_before").expected_bundle().unwrap().path()));
    assert_eq!(old_waves.iter().map(|wave| wave.instructions.len()).sum::<usize>(), 396_912);
    let rows = |trace: &Trace| -> Vec<_> {
        let records = trace.engines.iter().flat_map(|engine| &engine.occupancy);
        records.map(|row| (row.time / 8, row.cu, row.simd, row.slot, row.start, row.pc)).collect()
    };
    assert_eq!(rows(&old)[0], (27508 / 8, 0, 0, 0, true, Pc::new(4, 0x1800)));
    assert_eq!(rows(&old), rows(&new));
}

#[test]
fn samples_events_and_launches_are_read() {
    let shared = shared_or_skip!();
    let trace = |name| read(&ui_folder(shared.capture(name).expected_bundle().unwrap().path())).1;
    assert_eq!(trace("gfx942-mi300_perf").engines[0].counters.len(), 1963);

    let trace = trace("gfx942-mi300_shaderdata");
    let engine = &trace.engines[0];
    assert_eq!((engine.shader_data.len(), engine.realtime.len()), (24_000, 2));
    assert_eq!(engine.realtime_frequency, Some(100_000_000));
    assert_eq!(engine.events.last().map(|event| (event.time, event.kind)), Some((100_276, 1)));
    assert_eq!(engine.dispatches[0].entry, engine.occupancy[0].pc);
    assert_eq!(trace.kernel_names[&Pc::new(1, 6656)], "_Z15vectoradd_floatPfPKfS1_ii");
    assert_eq!((trace.info.gpu.handle, trace.info.launch.dispatch_id), (50570, 1));
}

#[test]
fn instructions_without_a_pc_are_counted_but_context_switches_are_not() {
    let shared = shared_or_skip!();
    for (name, lacking) in [("gfx1201-wavesync", 256), ("gfx942-mi300_pc2", 0)] {
        let (_, trace) = read(&ui_folder(shared.capture(name).expected_bundle().unwrap().path()));
        let health = || trace.engines.iter().map(|engine| &engine.health);
        assert_eq!(health().map(|health| health.without_pc).sum::<u64>(), lacking);
        assert_eq!(health().any(|health| health.has(Code::OutOfStep)), lacking > 0);
    }
}

#[test]
fn the_legacy_format_is_refused_by_name() {
    let shared = shared_or_skip!();
    let refusal = Bundle::open(&ui_folder(shared.bundle("rocprofv2-legacy").path())).unwrap_err();
    assert_eq!(refusal.code, "bundle_legacy");
    assert!(refusal.message.contains("rocprofv2"));
}

#[test]
fn every_sound_bundle_passes_and_the_others_fail_by_name() {
    let shared = shared_or_skip!();
    let mut roots = Vec::new();
    for capture in shared.captures() {
        roots.extend(capture.expected_bundle().map(|root| (capture.name.clone(), root)));
        roots.extend(capture.published_bundle().map(|root| (format!("published {}", capture.name), root)));
    }
    for archive in entries(&shared.0.join("bundles")) {
        let name = archive.file_name().unwrap().to_str().unwrap().strip_suffix(".tar.zst");
        roots.extend(name.map(|name| (name.to_owned(), shared.bundle(name))));
    }
    assert!(roots.len() >= 45);
    for (name, root) in roots {
        let expected: &[&str] = match name.as_str() {
            "gfx950-empty" | "gfx1201-empty" => &["no_waves"],
            "gfx1100-ops" => &["too_few_pcs"],
            "rocprofv2-legacy" => &["bundle_legacy"],
            _ if name == "triton-prerelease" || name.starts_with("published gfx950-triton") => {
                &["bundle_prerelease"]
            }
            _ => &[],
        };
        let validation = validate(root.path()).unwrap();
        assert_eq!(codes(&validation, Level::Error), expected, "{name}: {:#?}", validation.errors);
        let mut warnings = codes(&validation, Level::Warning);
        warnings.retain(|&code| code != "no_waves");
        let stitches_badly = name == "gfx1201-wavesync" || name == "gfx1100-ops";
        assert_eq!(!warnings.is_empty(), stitches_badly, "{name}: {:#?}", validation.warnings);
    }
}
