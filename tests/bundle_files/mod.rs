//! The reader, the validator and the window, on real bundles and on a small one written here.

mod damage;
mod reading;
mod real;
mod roots;
mod sample;
mod window;

use att_analysis::window::{Located, Marker};
use att_bundle::Bundle;
use att_model::{Result, WaveKey};

/// Finds a marker in a bundle, as `window` does.
fn locate(bundle: &Bundle, marker: &Marker, wanted: Option<WaveKey>) -> Result<Located> {
    let read = |position: usize, wave: &mut _| bundle.read_wave(&bundle.waves()[position], wave);
    Located::among(bundle.code(), &bundle.wave_keys(), read, marker, wanted)
}
