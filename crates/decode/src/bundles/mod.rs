//! From a raw capture to its bundles.

mod batch;
mod failure;
mod horizon;
mod result;
mod shared;
mod threads;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use att_bundle::{KernelNumbers, OutputFolder, Presence};
use att_model::{Code, EngineHealth, Error, Result};

use self::result::bundle_name;
pub use self::result::{Decoded, DecodedDispatch, HotRow};
pub use self::shared::Reader;
use crate::dispatch::{Dispatch, Process, processes};
use crate::needed_text::text_after_decoding;
use crate::{DecodeOptions, Existing, RawCapture, RawDispatch, RawProcess, RawSource};

/// Dispatches are decoded this many at a time, or one for each thread, which bounds the memory.
const BATCH: usize = 8;

/// Writes a bundle for each dispatch, under `output` or else in the capture's root.
///
/// Bundles lie at the top if one process traced, and else each in its process's folder. A damaged
/// trace is no error: its engine's health says what is wrong, and all else is written.
/// A capture of ours that was taken here, or is decoded in its root, keeps the text of its instructions.
pub fn decode(capture: &RawCapture, output: Option<&Path>, options: &DecodeOptions) -> Result<Decoded> {
    decode_for(None, capture, output, options)
}

/// The same, and a `reader` is given the dispatch with the largest trace. Its first stream decodes nothing twice.
pub fn decode_for(
    reader: Option<Reader<'_>>,
    capture: &RawCapture,
    output: Option<&Path>,
    options: &DecodeOptions,
) -> Result<Decoded> {
    let (processes, warnings) = processes(capture, options)?;
    let mut decoded =
        Decoded { dispatches: Vec::new(), warnings: [capture.warnings.clone(), warnings].concat() };
    let files = processes
        .iter()
        .flat_map(|process| &process.raw.dispatches)
        .map(|dispatch| dispatch.traces.len() as u64);
    options.progress.files.store(files.sum(), Relaxed);
    if options.progress.files.load(Relaxed) == 0 {
        return Err(nothing_to_decode(capture));
    }
    let read = reader.and_then(|reader| Some((largest(&processes)?, reader)));
    let destinations = destinations(capture, output.unwrap_or(&capture.root));
    for (process, folder) in
        processes.iter().zip(destinations).filter(|(process, _)| !process.raw.dispatches.is_empty())
    {
        let mut part = decode_process(process, &OutputFolder::open(&folder)?, &capture.root, read, options)?;
        // Only a root of ours gains the file, and only while it is being written anyway.
        if (process.raw.live || output.is_none()) && process.raw.journal_folder().is_some() {
            part.warnings.extend(keep_decoded_text(process, &part).err());
        }
        decoded.absorb(part);
    }
    match &decoded.dispatches[..] {
        [first, ..]
            if options.existing == Existing::Refuse
                && decoded.dispatches.iter().all(|dispatch| dispatch.kept)
                && decoded.refusal().is_none() =>
        {
            Err(Code::BundleExists
                .error(format!("{} exists already", first.folder.display()))
                .hint("use --force to replace it, or --output to write elsewhere"))
        }
        _ => Ok(decoded),
    }
}

/// Saves the text that decoding has read.
fn keep_decoded_text(process: &Process, decoded: &Decoded) -> Result<()> {
    let is_whole = |dispatch: &&DecodedDispatch| {
        let of_code = [Code::CodeObjectMissing, Code::CodeObjectWrong, Code::LoadAddressUnknown];
        !(dispatch.kept || dispatch.failed || dispatch.problems().any(|problem| problem.is_any(&of_code)))
    };
    let whole: Vec<_> = decoded.dispatches.iter().filter(is_whole).map(|dispatch| &dispatch.info).collect();
    if whole.is_empty() {
        return Ok(());
    }
    text_after_decoding(&process.code, whole)?.add_to(&process.raw.text_file())
}

/// The dispatch whose traces have the most bytes; the first, if several have as many.
fn largest(processes: &[Arc<Process>]) -> Option<&RawDispatch> {
    let dispatches = processes.iter().flat_map(|process| &process.raw.dispatches);
    if dispatches.clone().count() == 1 {
        // Measuring it could mean a pass over a buffer that is nearly all zeros.
        return dispatches.last();
    }
    let bytes = |raw: &RawDispatch| raw.mappings().map(|file| att_sqtt::used_bytes(&file)).sum::<usize>();
    dispatches.rev().max_by_key(|raw| bytes(raw))
}

fn nothing_to_decode(capture: &RawCapture) -> Error {
    let root = capture.root.display();
    let ids: Vec<_> = capture
        .dispatches()
        .map(|(_, dispatch)| dispatch.info.launch.dispatch_id.to_string())
        .take(20)
        .collect();
    if ids.is_empty() {
        Code::NoRawTraces.error(format!("there is no .att file in {root}"))
            .hint("give the folder that holds the .att and .out files; a bundle alone can be given to report, view and export")
    } else {
        Code::NoSuchDispatch
            .error(format!("{root} has no dispatch with that id"))
            .hint(format!("it has {}", ids.join(", ")))
    }
}

/// The folder for each process's bundles.
fn destinations(capture: &RawCapture, top: &Path) -> Vec<PathBuf> {
    let mut owners = BTreeMap::<_, usize>::new();
    capture.dispatches().for_each(|(process, dispatch)| {
        *owners.entry((&process.folder, bundle_name(dispatch))).or_default() += 1
    });
    let destination = |process: &RawProcess| {
        let below = process.folder.strip_prefix(&capture.root).ok().filter(|_| capture.processes.len() > 1);
        // Forks share their GPU handles and dispatch ids, and rocprofv3 gives them one folder.
        let clashes =
            process.dispatches.iter().any(|dispatch| owners[&(&process.folder, bundle_name(dispatch))] > 1);
        let own = clashes.then(|| format!("process-{}", process.prefix));
        let mut folder = top.to_owned();
        folder.extend(below.into_iter().flatten().chain(own.as_deref().map(AsRef::as_ref)));
        folder
    };
    capture.processes.iter().map(destination).collect()
}

fn decode_process(
    process: &Arc<Process>,
    output: &OutputFolder,
    root: &Path,
    read: Option<(&RawDispatch, Reader<'_>)>,
    options: &DecodeOptions,
) -> Result<Decoded> {
    let (mut decoded, mut wanted) = (Decoded::default(), Vec::new());
    for dispatch in &process.raw.dispatches {
        let name = bundle_name(dispatch);
        match output.presence(name) {
            Presence::Bundle if options.existing != Existing::Replace => {
                let kept = DecodedDispatch::kept(dispatch, output.path());
                // What a failed decode could save does not stand in the way of the next attempt.
                let had_failed = kept.problems().any(|problem| problem.is_any(&EngineHealth::UNUSABLE));
                if had_failed && options.existing == Existing::Refuse {
                    wanted.push(dispatch);
                } else {
                    options.progress.files_done.fetch_add(dispatch.traces.len() as u64, Relaxed);
                    decoded.dispatches.push(kept);
                    if let Some((_, reader)) = read.filter(|&(read, _)| std::ptr::eq(read, dispatch)) {
                        let dispatch = Arc::new(Dispatch::new(process, dispatch, options));
                        reader(&RawSource::new(dispatch, root, options));
                    }
                }
            }
            Presence::Foreign if options.existing != Existing::Replace => {
                let message = format!(
                    "{} or its CSV file exists already, and is no whole bundle",
                    output.path().join(name.folder()).display()
                );
                return Err(Code::BundleExists
                    .error(message)
                    .hint("use --force to replace it, or --output to write elsewhere"));
            }
            _ => wanted.push(dispatch),
        }
    }
    let mut kernels = KernelNumbers::default();
    for dispatches in wanted.chunks(BATCH.max(options.threads())) {
        let read = read.and_then(|(read, reader)| {
            Some((dispatches.iter().position(|&dispatch| std::ptr::eq(read, dispatch))?, reader))
        });
        decoded.absorb(batch::decode(process, dispatches, output, root, &mut kernels, read, options)?);
    }
    decoded.dispatches.sort_by_key(|result| (result.info.launch.dispatch_id, result.info.gpu.handle));
    Ok(decoded)
}
