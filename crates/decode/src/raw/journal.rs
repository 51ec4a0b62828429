//! What a process's journal adds to its raw files, and which of them it names in vain.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use att_capture::journal::{Journal, Trace};
use att_capture::layout::TraceFile;
use att_capture::options::wider_engine_capacity;
use att_model::{Code, Error};

use super::files::{RawDispatch, RawProcess, RawTrace};

/// The SDK's flag for a trace that overflowed its buffer.
const GPU_BUFFER_FULL: u32 = 2;
/// How many dispatch ids a warning lists.
const LISTED: usize = 8;

/// Adds the process's journal, if it has one, and returns what is amiss with it.
/// Files count as missing only if the whole folder was asked for.
pub(super) fn add_to(process: &mut RawProcess, is_whole_folder: bool) -> Option<Error> {
    let folder = process.journal_folder()?;
    let journal = match Journal::read_without_launches(&folder) {
        Ok(journal) => journal,
        Err(unreadable) => return Some(unreadable),
    };
    process.loads.extend(journal.loads().into_iter().map(|load| (load.id, load)));
    process.sdk_path = journal.header.sdk_path.as_ref().map(PathBuf::from);
    for dispatch in &mut process.dispatches {
        let Some(trace) = journal.trace(dispatch.info.gpu.handle, dispatch.info.launch.dispatch_id) else {
            dispatch.info.origin = journal.header.origin;
            continue;
        };
        if is_whole_folder {
            add_missing_files(dispatch, trace, &process.folder, &process.prefix);
        }
        describe(dispatch, trace, &journal);
    }
    // A stray file with another prefix makes a process of its own, which the journal is not about.
    let is_its_own = folder != process.folder || process.prefix == journal.header.prefix.replace('/', "-");
    let present =
        process.dispatches.iter().map(|it| (it.info.gpu.handle, it.info.launch.dispatch_id)).collect();
    let lost = lost_among(&journal, &present, &process.folder).filter(|_| is_whole_folder && is_its_own);
    process.recorded = is_its_own.then(|| journal.process.into());
    lost
}

/// The warning for a folder without traces, if its journal says that some were saved there.
pub(super) fn lost_traces(folder: &Path) -> Option<Error> {
    lost_among(&Journal::read_without_launches(folder).ok()?, &BTreeSet::new(), folder)
}

fn describe(dispatch: &mut RawDispatch, trace: &Trace, journal: &Journal) {
    dispatch.info = journal.dispatch_info(trace);
    dispatch.code_object =
        journal.process.kernels.get(&trace.launch.shape.kernel_id).map(|kernel| kernel.code_object_id);
    dispatch.capacity = Some(trace.capacity).filter(|&capacity| capacity > 0);
    dispatch.wider_capacity = journal
        .settings
        .as_ref()
        .map(|settings| wider_engine_capacity(settings.trace.buffer_size, trace.engine_mask.count_ones()));
    for file in &mut dispatch.traces {
        let engine = trace.engines.iter().find(|engine| engine.shader_engine == file.shader_engine);
        file.recorded_bytes = engine.map(|engine| engine.bytes);
        file.overflowed =
            engine.and_then(|engine| engine.flags).is_some_and(|flags| flags & GPU_BUFFER_FULL != 0);
    }
}

/// Lists the engines whose file is gone, or never reached the disk, so that they are not overlooked.
fn add_missing_files(dispatch: &mut RawDispatch, trace: &Trace, folder: &Path, prefix: &str) {
    let saved = trace.engines.iter().filter(|engine| engine.bytes > 0).map(|engine| engine.shader_engine);
    for shader_engine in saved.chain(trace.missing_engines()) {
        if let Err(place) = dispatch.traces.binary_search_by_key(&shader_engine, |file| file.shader_engine) {
            let (agent, dispatch_id) = (trace.agent, trace.launch.dispatch_id);
            let path = folder
                .join(TraceFile { prefix: prefix.to_owned(), agent, dispatch_id, shader_engine }.name());
            dispatch
                .traces
                .insert(place, RawTrace { shader_engine, path, missing: true, ..RawTrace::default() });
        }
    }
}

/// The warning for the saved traces of which no file is left. `present` has agents and dispatch ids.
fn lost_among(journal: &Journal, present: &BTreeSet<(u64, u64)>, folder: &Path) -> Option<Error> {
    let is_lost = |trace: &&Trace| {
        trace.engines.iter().any(|engine| engine.bytes > 0)
            && !present.contains(&(trace.agent, trace.launch.dispatch_id))
    };
    let mut ids: Vec<_> =
        journal.traces.iter().filter(is_lost).map(|it| it.launch.dispatch_id.to_string()).collect();
    if ids.len() > LISTED {
        let more = ids.split_off(LISTED).len();
        ids.push(format!("and {more} more"));
    }
    let message = format!(
        "{} lacks the .att files of dispatch {}, which its journal names",
        folder.display(),
        ids.join(", ")
    );
    (!ids.is_empty()).then(|| Code::TraceTruncated.error(message).hint("copy the whole root again"))
}
