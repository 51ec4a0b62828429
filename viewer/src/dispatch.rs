//! One dispatch as the page holds it. `page/data/types.js` describes the same from the other side.

use std::ops::ControlFlow;

use att_analysis::{Analysis, Class, Onlooker, Report, SampledInstruction, Timeline};
use att_model::{Category, Code, Error, Result, WaveSource};
use serde::Serialize;

use crate::command::Command;
use crate::listing::Listing;
use crate::overview::TOP;
use crate::pipes::PipeEntry;
use crate::tracks::TrackEntry;
use crate::waves::{PackedWaves, Packer, Room, WaveEntry};
use crate::{facts, pack};

#[derive(Serialize)]
struct Dispatch<'a> {
    /// Tells whether saved notes belong to this trace.
    id: &'a str,
    /// The part of it that was chosen, in words.
    selection: Option<&'a str>,
    command: &'a Command,
    gpu: String,
    rdna: bool,
    facts: Vec<(&'static str, String)>,
    headline: Vec<String>,
    report: Report,
    embedded: &'a Embedded,
    classes: Vec<ClassEntry>,
    categories: Vec<&'static str>,
    loops: Vec<LoopEntry>,
    #[serde(flatten)]
    listing: Listing,
    waves: &'a [WaveEntry],
    pipes: &'a [PipeEntry],
    tracks: &'a [TrackEntry],
    columns: &'a [(&'static str, usize)],
}

#[derive(Serialize)]
struct ClassEntry {
    name: &'static str,
    label: &'static str,
    seen: bool,
}

#[derive(Serialize)]
struct LoopEntry {
    id: usize,
    parent: Option<usize>,
    header: att_analysis::Address,
    label: String,
}

/// How much of a dispatch the timeline holds. The summary always covers all of it.
#[derive(Debug, Clone, Serialize)]
pub struct Embedded {
    /// The dispatch.
    pub dispatch_id: u64,
    /// Says so if it is replayed or synthetic.
    pub origin: Option<&'static str>,
    /// Its chosen waves.
    pub waves: usize,
    /// Their chosen instructions; a barrier counts once.
    pub instructions: usize,
    /// Those that fitted.
    pub embedded_instructions: usize,
    /// The waves that did not fit whole.
    pub waves_left_out: Vec<String>,
    /// Occupancy and counter tracks that did not fit.
    pub tracks_left_out: usize,
}

impl Embedded {
    /// Says what did not fit, if anything.
    pub(crate) fn warning(&self) -> Option<Error> {
        const NAMED_WAVES: usize = 4;
        let (names, tracks) = (&self.waves_left_out, self.tracks_left_out);
        let mut parts = Vec::new();
        if !names.is_empty() {
            let more = if names.len() > NAMED_WAVES { ", ..." } else { "" };
            let named = names[..names.len().min(NAMED_WAVES)].join(", ");
            parts.push(format!("{} of {} waves ({named}{more})", names.len(), self.waves));
        }
        if tracks > 0 {
            parts.push(format!("{tracks} occupancy or counter tracks"));
        }
        let message = format!(
            "dispatch {}: {} did not fit in the timeline whole; the summary covers them",
            self.dispatch_id,
            parts.join(" and ")
        );
        let hint =
            "choose a part with --launch, --dispatch-id, --wave or --cycles, or raise --max-instructions";
        (!parts.is_empty()).then(|| Code::PageLimit.error(message).hint(hint))
    }
}

/// A dispatch's two blobs, and how much of it they hold.
pub struct Packed {
    pub id: String,
    pub description: String,
    pub columns: String,
    pub embedded: Embedded,
}

/// A dispatch that the page shows.
pub struct Shown<'a> {
    pub source: &'a dyn WaveSource,
    pub analysis: &'a Analysis,
    pub command: Command,
    /// The PC samples of its run.
    pub samples: &'a [SampledInstruction],
    /// Its waves, if they were packed during the analysis.
    pub waves: Option<&'a PackedWaves>,
}

/// Reads the waves once more.
fn pack_waves(source: &dyn WaveSource, analysis: &Analysis, room: Room) -> Result<PackedWaves> {
    let (mut packer, mut timeline) = (Packer::new(room), Timeline::default());
    let trace = source.stream(&mut |_, wave| {
        if !wave.instructions.is_empty() {
            analysis.model.fill(wave, &mut timeline);
            packer.see(&analysis.model, wave, &timeline);
        }
        ControlFlow::Continue(())
    })?;
    Ok(packer.finish(&trace))
}

/// Packs a dispatch, with as many waves as there is room for.
pub fn pack(
    &Shown { source, analysis, ref command, samples, waves }: &Shown<'_>,
    room: Room,
) -> Result<Packed> {
    let packed = match waves.filter(|waves| waves.serves_for(room)) {
        Some(packed) => packed,
        None => &pack_waves(source, analysis, room)?,
    };
    let (PackedWaves { id, waves, pipes, tracks, seen, .. }, trace) = (packed, &analysis.trace);
    let embedded = Embedded {
        dispatch_id: trace.info.launch.dispatch_id,
        origin: trace.info.origin.label(),
        waves: waves.len(),
        instructions: waves.iter().map(|wave| wave.instructions).sum(),
        embedded_instructions: waves.iter().map(|wave| wave.embedded).sum(),
        waves_left_out: waves
            .iter()
            .filter(|wave| wave.embedded < wave.instructions)
            .map(|wave| wave.name.clone())
            .collect(),
        tracks_left_out: packed.tracks_left_out,
    };

    let report = &analysis.report;
    let class = |class: Class| ClassEntry {
        name: class.name(),
        label: class.description(),
        seen: seen[class as usize],
    };
    let dispatch = Dispatch {
        id,
        selection: analysis.report.selection.as_ref().map(|part| part.description.as_str()),
        command,
        gpu: facts::gpu(&trace.info),
        rdna: source.gfxip().is_some_and(|gfxip| gfxip > 9),
        facts: facts::list(&trace.info),
        headline: att_report::headline(report),
        report: bounded(report),
        embedded: &embedded,
        classes: Class::ALL.map(class).into(),
        categories: (0..=Category::PENDING.0).map(|number| Category(number).name()).collect(),
        loops: report.loops.iter().map(loop_entry).collect(),
        listing: Listing::new(source, analysis, &packed.stalled, samples),
        waves,
        pipes,
        tracks,
        columns: &packed.column_sizes,
    };
    let description = pack::json(&dispatch);
    Ok(Packed { id: id.clone(), description, columns: packed.columns.clone(), embedded })
}

fn bounded(report: &Report) -> Report {
    let mut report = report.clone();
    report.keep_top(TOP);
    report.listing = None;
    report
}

fn loop_entry(found: &att_analysis::Loop) -> LoopEntry {
    let pc = found.header_pc;
    let place = found.source.as_ref().map_or(pc.to_string(), |line| format!("{line} ({pc})"));
    let label = if found.hot { format!("{place}, hot") } else { place };
    LoopEntry { id: found.id, parent: found.parent, header: pc, label }
}
