//! `att-launch report` and `diff`: the figures of real traces, and the commands end to end.

mod agreement;
mod comparing;
mod diagnoses;
mod figures;
mod invariants;
mod known_faults;
mod replaying;
mod reporting;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use att_analysis::{Analysis, Report, Scope, analyse};
use att_capture::options::DecoderChoice;
use att_decode::DecodeOptions;
use att_demo::Variant;
use att_input::Input;
use att_model::WaveSource;
use att_testkit::{Capture, Shared, TempDir, scratch};

const BEFORE: &str = "gfx950-triton_gemm_before";
const AFTER: &str = "gfx950-triton_gemm_after";
const PERF: &str = "gfx942-mi300_perf";
const GEMMV2: &str = "gfx942-mi300_gemmv2";
const HIPKITTENS: &str = "hipkittens-gemm";
const ATTENTION: &str = "flydsl-flash-attention";
const MOE: &str = "flydsl-moe";

fn open_with(path: &Path, options: &DecodeOptions) -> Vec<Box<dyn WaveSource>> {
    Input::open(path, options).unwrap().run().unwrap().traces
}

fn open(path: &Path) -> Box<dyn WaveSource> {
    open_with(path, &DecodeOptions { decoder: DecoderChoice::Builtin, ..DecodeOptions::default() }).remove(0)
}

/// The dispatches of a raw capture, with what its profiler knew.
fn open_capture(capture: &Capture, decoder: DecoderChoice) -> Vec<Box<dyn WaveSource>> {
    let counter_names = serde_json::from_value(capture.facts["counter_names"].clone()).unwrap_or_default();
    let options = DecodeOptions {
        decoder,
        load_addresses: capture.load_addresses(),
        counter_names,
        ..DecodeOptions::default()
    };
    open_with(&capture.folder, &options)
}

/// The first dispatch of a capture, of a published bundle, or of a diagnosed kernel.
fn source(shared: &Shared, name: &str) -> Box<dyn WaveSource> {
    if name.starts_with("gfx") {
        return open_capture(&shared.capture(name), DecoderChoice::Builtin).remove(0);
    }
    let archives = ["bundles", "diagnoses"].map(|folder| shared.0.join(format!("{folder}/{name}.tar.zst")));
    open(archives.iter().find(|archive| archive.exists()).unwrap())
}

/// Its analysis, made once for all tests.
fn analysis(shared: &Shared, name: &str) -> &'static Analysis {
    static ANALYSES: Mutex<BTreeMap<String, &OnceLock<Analysis>>> = Mutex::new(BTreeMap::new());
    let slot = *ANALYSES.lock().unwrap().entry(name.into()).or_insert_with(|| Box::leak(Box::default()));
    // A bundle does not name its chip.
    let chip = if name.starts_with("hipkittens") { "gfx942" } else { "gfx950" };
    let scope = Scope { gfx_target: (!name.starts_with("gfx")).then(|| chip.into()), ..Scope::default() };
    slot.get_or_init(|| analyse(source(shared, name).as_ref(), &scope).unwrap())
}

fn report(shared: &Shared, name: &str) -> Report {
    analysis(shared, name).report.clone()
}

fn demo(variant: Variant) -> TempDir {
    let folder = scratch();
    att_demo::write_capture(folder.path(), variant).unwrap();
    folder
}

/// To one decimal.
fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
