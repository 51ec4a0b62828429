//! Which form of a dispatch holds more: its raw trace or its bundle. Either may have lost files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use att_bundle::{Sidecar, names};
use att_decode::{RawDispatch, RawTrace};
use att_model::{Code, Error};

/// The form that holds more.
pub(crate) enum Fuller {
    Neither,
    Raw,
    /// With what the raw trace lacks.
    Bundle(Error),
}

/// Compares them by the sizes of the trace files, so nothing is decoded.
pub(crate) fn fuller(raw: &RawDispatch, ui_folder: &Path) -> Fuller {
    let present: BTreeMap<u32, &RawTrace> =
        raw.traces.iter().filter(|trace| !trace.missing).map(|trace| (trace.shader_engine, trace)).collect();
    let (mut raw_lacks, mut bundle_lacks, mut first) = (0_u64, 0_u64, None);
    if let Ok(Some(sidecar)) = Sidecar::beside(ui_folder) {
        for engine in &sidecar.engines {
            let decoded = engine.bytes.unwrap_or(0);
            let now = present
                .get(&engine.shader_engine)
                .map_or(0, |trace| plain_size(trace).unwrap_or(decoded.max(1)));
            if now < decoded {
                raw_lacks = raw_lacks.saturating_add(decoded - now);
                first.get_or_insert(engine.shader_engine);
            } else if engine.has(Code::TraceTruncated) {
                bundle_lacks = bundle_lacks.saturating_add(now - decoded);
            }
        }
        let is_decoded = |engine: u32| sidecar.engines.iter().any(|known| known.shader_engine == engine);
        let undecoded = present.values().filter(|trace| !is_decoded(trace.shader_engine));
        bundle_lacks =
            undecoded.map(|trace| plain_size(trace).unwrap_or(1)).fold(bundle_lacks, u64::saturating_add);
    } else {
        // rocprofv3 records no sizes, but its wave files show which engines it had.
        let files = fs::read_dir(ui_folder).into_iter().flatten().flatten();
        let engines =
            files.filter_map(|file| Some(names::wave_key(file.file_name().to_str()?)?.shader_engine));
        let engines = std::collections::BTreeSet::from_iter(engines);
        first =
            engines.into_iter().find(|engine| present.get(engine).is_none_or(|trace| trace.is_plainly_cut()));
        raw_lacks = first.is_some().into();
    }
    match first {
        Some(engine) if raw_lacks > bundle_lacks => {
            let message = format!(
                "the raw trace of shader engine {engine} is missing or cut short, so {} is read instead",
                ui_folder.display()
            );
            Fuller::Bundle(Code::TraceTruncated.error(message).hint("copy the whole root again"))
        }
        _ if bundle_lacks > raw_lacks => Fuller::Raw,
        _ => Fuller::Neither,
    }
}

/// `None` for a compressed file.
fn plain_size(trace: &RawTrace) -> Option<u64> {
    fs::metadata(&trace.path)
        .ok()
        .filter(|_| !att_capture::layout::is_compressed(&trace.path))
        .map(|file| file.len())
}
