//! One dispatch as the page holds it. `page/data/types.js` describes the same from the other side.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use att_analysis::{Analysis, Class, Report, SampledInstruction};
use att_model::{Category, Code, Error, Result, WaveSource};
use serde::Serialize;

use crate::command::Command;
use crate::listing::Listing;
use crate::overview::TOP;
use crate::pipes::PipeEntry;
use crate::tracks::TrackEntry;
use crate::waves::{Packer, WaveEntry};
use crate::{facts, pack, tracks};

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
    waves: Vec<WaveEntry>,
    pipes: Vec<PipeEntry>,
    tracks: Vec<TrackEntry>,
    columns: Vec<(&'static str, usize)>,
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

/// How much of a dispatch may be embedded.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    pub instructions: u64,
    pub points: u64,
}

/// A dispatch that the page shows.
pub struct Shown<'a> {
    pub source: &'a dyn WaveSource,
    pub analysis: &'a Analysis,
    pub command: Command,
    /// The PC samples of its run.
    pub samples: &'a [SampledInstruction],
}

/// Reads the waves once more, and packs as many as there is room for.
pub fn pack(&Shown { source, analysis, ref command, samples }: &Shown<'_>, room: Room) -> Result<Packed> {
    let mut packer = Packer::new(&analysis.model, Listing::new(source, analysis, samples), room.instructions);
    let mut traced = BTreeSet::new();
    let trace = source.stream(&mut |_, wave| {
        if !wave.instructions.is_empty() {
            traced.insert((wave.key.shader_engine, wave.cu));
            packer.add(wave);
        }
        ControlFlow::Continue(())
    })?;
    let Packer { listing, mut columns, waves, pipes, seen, lives, .. } = packer;
    let pipes = pipes.finish(&mut columns);
    let (tracks, tracks_left_out) = tracks::pack(&trace, &traced, room.points, &mut columns);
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
        tracks_left_out,
    };

    let report = &analysis.report;
    let class = |class: Class| ClassEntry {
        name: class.name(),
        label: class.description(),
        seen: seen[class as usize],
    };
    // The same for each page of one trace, whatever it leaves out.
    let id = pack::identity(lives.iter().map(|(key, life)| format!("{key} {} {}\n", life.start, life.end)));
    let dispatch = Dispatch {
        id: &id,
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
        listing,
        waves,
        pipes,
        tracks,
        columns: pack::sizes(&columns.all()),
    };
    let description = pack::json(&dispatch);
    Ok(Packed {
        id,
        description,
        columns: pack::blob(columns.all().into_iter().map(|(_, bytes)| bytes)),
        embedded,
    })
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
