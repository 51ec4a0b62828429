//! One of our process folders: its journal, and the records beside it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use att_capture::journal::Journal;
use att_capture::layout::{DISASSEMBLY, JOURNAL, RECORDS};
use att_capture::scan::has_bytes;
use att_model::service::{RecordSource, ServiceRecord, TimedLaunch};
use att_model::{Code, Error, IoContext, Process, Result, counted, known};
use att_rocm::{CodeFault, ProcessCode};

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
/// so that the disassembler may come from the ROCm that it names, and the instructions' text is kept in it.
pub fn process_records(folder: &Path, taken_here: bool) -> Result<ProcessRecords> {
    let mut intake = Intake::default();
    let mut source = read_folder(&mut intake, folder, taken_here)?;
    source.complete_tables();
    let warnings = intake.problems.into_iter().map(Problem::into_error).collect();
    Ok(ProcessRecords { source: Box::new(source), warnings })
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
    let code = att_decode::saved_code(&source.process, folder, sdk.as_deref());
    if let Some(warning) = disassemble(&mut source, &code, folder) {
        intake.warn(warning);
    }
    if taken_here && let Err(warning) = code.text().add_to(&folder.join(DISASSEMBLY)) {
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

/// Looks up each sampled PC. Returns why some have no instruction.
fn disassemble(source: &mut Recorded, code: &ProcessCode, folder: &Path) -> Option<Error> {
    let mut first_fault = None;
    for (&sampled, (instruction, line)) in &mut source.code {
        let Some(pc) = att_decode::sampled_pc(&source.process, sampled) else { continue };
        *line = code.object(pc.code_object).ok().and_then(|object| known(object.source_comment(pc.address)));
        match code.line(pc) {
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
