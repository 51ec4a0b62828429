//! One of our process folders: its journal, and the records beside it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use att_capture::journal::Journal;
use att_capture::layout::prefix::Prefix;
use att_capture::layout::{CodeObjectFile, JOURNAL, RECORDS};
use att_capture::scan::has_bytes;
use att_model::service::{RecordSource, ServiceRecord, TimedLaunch};
use att_model::{Code, Error, IoContext, Pc, Process, Result, counted, known};
use att_rocm::{CodeFault, CodeFile, ProcessCode};

use super::intake::{Intake, Problem};
use super::recorded::{Part, Recorded};

/// What becomes of a process that only took thread traces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum JournalAlone {
    IsPassedOver,
    GivesItsLaunches,
}

/// What one process of a capture recorded.
pub struct ProcessRecords {
    /// Its records, of which there may be none.
    pub source: Box<dyn RecordSource>,
    /// Records that are damaged, and samples whose code cannot be read.
    pub warnings: Vec<Error>,
}

/// Reads a process folder. PC samples get their instruction and source line.
///
/// Where no service timed the launches, but they were traced or sampled, or nothing else was recorded, those
/// that the journal lists stand in. `taken_here` says that the capture has just been taken on this machine,
/// so that the disassembler may come from the ROCm that it names.
pub fn process_records(folder: &Path, taken_here: bool) -> Result<ProcessRecords> {
    let mut intake = Intake::default();
    let mut source = read_folder(&mut intake, folder, taken_here)?;
    source.complete_tables();
    let warnings = intake.problems.into_iter().map(Problem::into_error).collect();
    Ok(ProcessRecords { source: Box::new(source), warnings })
}

/// The files of the code objects in which a process's PC samples fell.
pub(crate) fn sampled_code(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut ids = BTreeSet::new();
    let path = folder.join(RECORDS);
    att_capture::records::read(BufReader::new(File::open(&path).at("read", &path)?), &path, &mut |record| {
        if let ServiceRecord::Sample(sample) = record {
            ids.extend(sample.pc.map(|(object, _)| object));
        }
        ControlFlow::Continue(())
    })?;
    let files = code_files(&Journal::read_without_launches(folder)?.process, folder).into_iter();
    Ok(files.filter(|(id, _)| ids.contains(id)).map(|(_, file)| file.path).collect())
}

pub(super) fn read(intake: &mut Intake, journal: &Path, journal_alone: JournalAlone) -> Result<()> {
    let folder = journal.parent().unwrap_or(journal);
    if journal_alone == JournalAlone::IsPassedOver && !has_bytes(&folder.join(RECORDS)) {
        // It stays known, so that the database that was written from it is passed over too.
        intake.sources.extend(identity(folder).map(|process| intake.begin(process)));
        return Ok(());
    }
    let source = read_folder(intake, folder, false)?;
    if !intake.knows(&source.process) {
        intake.sources.push(source);
    }
    Ok(())
}

/// The process, as the journal's first line gives it.
fn identity(folder: &Path) -> Option<Process> {
    let mut line = Vec::new();
    BufReader::new(File::open(folder.join(JOURNAL)).ok()?.take(16 << 20))
        .read_until(b'\n', &mut line)
        .ok()?;
    Some(Journal::parse(&line).ok()?.process)
}

fn read_folder(intake: &mut Intake, folder: &Path, taken_here: bool) -> Result<Recorded> {
    let Journal { header, process, traces, .. } = Journal::read_without_launches(folder)?;
    let mut source =
        Recorded { origin: header.records_origin, is_traced: !traces.is_empty(), ..intake.begin(process) };
    let path = folder.join(RECORDS);
    let has_file = has_bytes(&path);
    if has_file {
        survey(intake, &mut source, &path)?;
    }
    if source.seen.launches.is_empty() && (!has_file || !traces.is_empty() || !source.code.is_empty()) {
        source.process = Journal::read(folder)?.process;
        if source.process.launches.is_empty() {
            source.process.launches.extend(traces.iter().map(|trace| trace.launch));
            source.process.launches.sort_by_key(|launch| launch.dispatch_id);
        }
        // A journal of an earlier release states only this one.
        source.origin = source.origin.max(header.origin);
        let Recorded { process, seen, parts, .. } = &mut source;
        for &launch in &process.launches {
            let record = ServiceRecord::Launch(TimedLaunch { launch, ..Default::default() });
            seen.add(&record);
            intake.probes.find(&record, process, &mut seen.tables);
        }
        parts.extend((!process.launches.is_empty()).then_some(Part::Launches));
    }
    let sdk = header.sdk_path.filter(|_| taken_here).map(PathBuf::from);
    let rocm = sdk.as_deref().and_then(Path::parent).map(Path::to_owned);
    if let Some(warning) = disassemble(&mut source, folder, rocm) {
        intake.warn(warning);
    }
    Ok(source)
}

/// Passes over the records once, to learn what they are and which PCs were sampled.
fn survey(intake: &mut Intake, source: &mut Recorded, path: &Path) -> Result<()> {
    let file = File::open(path).at("read", path)?;
    let bytes = file.metadata().at("read", path)?.len();
    let mut has_any = false;
    let unreadable = att_capture::records::read(
        BufReader::with_capacity(1 << 18, file.take(bytes)),
        path,
        &mut |record| {
            has_any = true;
            source.seen.add(record);
            intake.probes.find(record, &source.process, &mut source.seen.tables);
            if let ServiceRecord::Sample(sample) = record
                && let Some(pc) = sample.pc.filter(|_| sample.instruction.is_none())
            {
                source.code.entry(pc).or_default();
            }
            ControlFlow::Continue(())
        },
    )?;
    if unreadable > 0 {
        let count = counted(unreadable, "record");
        let message =
            format!("{} has {count} that cannot be read: damaged, or of a later release", path.display());
        intake.warn(Code::RecordsIncomplete.error(message));
    }
    source.parts.extend(has_any.then(|| Part::File(path.to_owned(), bytes)));
    Ok(())
}

/// The saved code objects by id. A journal may come from anyone, so it can only name files beside it.
fn code_files(process: &Process, folder: &Path) -> Vec<(u64, CodeFile)> {
    let saved = process.code_objects.values().filter_map(|object| {
        let path = code_path(folder, Path::new(object.file.as_ref()?).file_name()?);
        let gfx_target = object.agent.and_then(|agent| process.gpu(agent)?.gfx_target.clone());
        Some((object.id, CodeFile { path, gfx_target }))
    });
    saved.collect()
}

/// In rocprofv3's layout, the code of a process with thread traces lies beside those, under their prefix.
fn code_path(folder: &Path, name: &OsStr) -> PathBuf {
    let inside = folder.join(name);
    let placed = || {
        let (prefix, object) = (Prefix::of_own_folder(folder)?, CodeObjectFile::parse(name.to_str()?)?);
        Some(prefix.folder.join(CodeObjectFile { prefix: prefix.name, ..object }.name()))
    };
    if inside.exists() { inside } else { placed().unwrap_or(inside) }
}

/// Looks up each sampled PC. Returns why some have no instruction.
fn disassemble(source: &mut Recorded, folder: &Path, rocm: Option<PathBuf>) -> Option<Error> {
    let code = ProcessCode::new(code_files(&source.process, folder), rocm);
    let mut first_fault = None;
    for (&(id, offset), (instruction, line)) in &mut source.code {
        // Samples in code that the SDK does not know have the id 0.
        let Some(object) = source.process.code_objects.get(&id).filter(|_| id != 0) else { continue };
        let address = offset.wrapping_add(object.load_base).wrapping_sub(object.load_delta);
        *line = code.object(id).ok().and_then(|object| known(object.source_comment(address)));
        match code.line(Pc::new(id, address)) {
            Ok((text, _)) => *instruction = Some(text),
            Err(CodeFault::NoDisassembler(error) | CodeFault::Unusable(error)) => {
                _ = first_fault.get_or_insert(error)
            }
            Err(CodeFault::Missing(id)) => {
                let message = format!(
                    "{} lacks code object {id}, so its samples have no instruction",
                    folder.display()
                );
                first_fault.get_or_insert(Code::RecordsIncomplete.error(message));
            }
            Err(_) => {}
        }
    }
    first_fault
}
