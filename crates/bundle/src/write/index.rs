//! `filenames.json`: the index that the viewer opens first.

use std::collections::BTreeMap;
use std::path::Path;

use att_model::{Result, WaveKey};
use serde::Serialize;

use crate::names;
use crate::write::engine::{BatchFile, EngineFiles};

/// A wave that has a file, with its begin and end.
pub(crate) type IndexedWave = (WaveKey, i64, i64);

/// Keys are decimal strings, and so sort as text.
type ByNumber<T> = BTreeMap<String, T>;

#[derive(Serialize)]
struct Index<'a> {
    counter_names: &'a [String],
    gfxip: u8,
    gfxv: &'a str,
    global_begin_time: u8,
    other_simd_filenames: Option<ByNumber<&'a [BatchFile]>>,
    shaderdata_filenames: Option<ByNumber<&'a [BatchFile]>>,
    version: &'a str,
    wave_filenames: Option<ByNumber<ByNumber<ByNumber<ByNumber<BatchFile>>>>>,
}

fn unless_empty<T>(map: ByNumber<T>) -> Option<ByNumber<T>> {
    (!map.is_empty()).then_some(map)
}

fn batches(
    engines: &[EngineFiles],
    files: impl Fn(&EngineFiles) -> &[BatchFile],
) -> Option<ByNumber<&[BatchFile]>> {
    let lists = engines.iter().map(|engine| (engine.shader_engine.to_string(), files(engine)));
    unless_empty(lists.filter(|(_, list)| !list.is_empty()).collect())
}

pub(crate) fn write(
    ui_folder: &Path,
    gfxip: u8,
    counter_names: &[String],
    waves: &[IndexedWave],
    engines: &[EngineFiles],
) -> Result<()> {
    let mut wave_files = ByNumber::<ByNumber<ByNumber<ByNumber<_>>>>::new();
    for &(key, begin, end) in waves {
        let simds = wave_files.entry(key.shader_engine.to_string()).or_default();
        let slots = simds.entry(key.simd.to_string()).or_default();
        slots
            .entry(key.slot.to_string())
            .or_default()
            .insert(key.number.to_string(), (names::wave(key), begin, end));
    }
    let index = Index {
        counter_names,
        gfxip,
        gfxv: if gfxip == 9 { "vega" } else { "navi" },
        global_begin_time: 0,
        other_simd_filenames: batches(engines, |engine| &engine.other_simd),
        shaderdata_filenames: batches(engines, |engine| &engine.shader_data),
        version: names::VERSION,
        wave_filenames: unless_empty(wave_files),
    };
    crate::write::text::write_json(&ui_folder.join(names::INDEX), &index)
}
