//! `att-launch report` and `diff`: the figures of real traces, and the commands end to end.

mod agreement;
mod comparing;
mod figures;
mod invariants;
mod reporting;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use att_analysis::{Report, Scope, analyse};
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

/// The first dispatch of a capture or of a published bundle.
fn source(shared: &Shared, name: &str) -> Box<dyn WaveSource> {
    if name.starts_with("gfx") {
        return open_capture(&shared.capture(name), DecoderChoice::Builtin).remove(0);
    }
    open(&shared.0.join(format!("bundles/{name}.tar.zst")))
}

/// Its report, made once for all tests.
fn report(shared: &Shared, name: &str) -> Report {
    static REPORTS: Mutex<BTreeMap<String, Arc<OnceLock<Report>>>> = Mutex::new(BTreeMap::new());
    let slot = REPORTS.lock().unwrap().entry(name.into()).or_default().clone();
    let scope = Scope { gfx_target: (name == HIPKITTENS).then(|| "gfx942".into()), ..Scope::default() };
    slot.get_or_init(|| analyse(source(shared, name).as_ref(), &scope).unwrap().report).clone()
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
