//! One dispatch as the page holds it. `page/data/types.js` describes the same from the other side.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use att_analysis::{Analysis, Class, Report};
use att_model::{Category, Result, WaveSource};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::listing::Listing;
use crate::overview::TOP;
use crate::pipes::PipeEntry;
use crate::tracks::TrackEntry;
use crate::waves::{Packer, WaveEntry};
use crate::{facts, pack, tracks};

#[derive(Serialize)]
struct Dispatch<'a> {
    /// Tells whether saved notes belong to this trace.
    id: String,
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
    label: String,
}

/// How much of a dispatch the timeline holds. The statistics always cover all of it.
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

/// A dispatch's two blobs, and how much of it they hold.
pub struct Packed {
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

/// Reads the waves once more, and packs as many as there is room for.
pub fn pack(source: &dyn WaveSource, analysis: &Analysis, room: Room) -> Result<Packed> {
    let mut packer = Packer::new(&analysis.model, Listing::new(source, analysis), room.instructions);
    let mut traced = BTreeSet::new();
    let trace = source.stream(&mut |_, wave| {
        if !wave.instructions.is_empty() {
            traced.insert((wave.key.shader_engine, wave.cu));
            packer.add(wave);
        }
        ControlFlow::Continue(())
    })?;
    let Packer { listing, mut columns, waves, pipes, seen, .. } = packer;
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
    let dispatch = Dispatch {
        id: identity(&waves),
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
        columns: columns.all().into_iter().map(|(name, bytes)| (name, bytes.len())).collect(),
    };
    let description = pack::blob([serde_json::to_vec(&dispatch).expect("strings and numbers").as_slice()]);
    Ok(Packed {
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
    LoopEntry { id: found.id, label: if found.hot { format!("{place}, hot") } else { place } }
}

/// The same for each page of one trace, whatever it leaves out.
fn identity(waves: &[WaveEntry]) -> String {
    let mut hash = Sha256::new();
    waves.iter().for_each(|wave| hash.update(format!("{} {} {}\n", wave.name, wave.begin, wave.end)));
    hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
