//! The instructions that ran or were sampled, with their costs and their source files.

use std::cmp::Reverse;
use std::collections::HashMap;

use att_analysis::{Address, Analysis, InstructionCost, Report, SampleCounts, SampledInstruction};
use att_model::{CodeIndex, WaveSource};
use serde::Serialize;

/// A larger source file is left out.
const LARGEST_SOURCE: usize = 4 << 20;

/// An index into [`Listing::files`], and a line.
type Frame = (usize, u32);

/// Finds a source file's text by its path.
type Sources<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Debug, Default, Serialize)]
pub struct Row {
    pc: Option<Address>,
    code_object: Option<u64>,
    /// Only in the listing of a run's samples, which has several.
    kernel: Option<String>,
    text: String,
    /// The line that the report names.
    source: Option<Frame>,
    /// All inline frames, innermost first.
    frames: Vec<Frame>,
    matrix: bool,
    in_focus: bool,
    hits: u64,
    cycles: u64,
    /// The cycles that were not work.
    stalled: u64,
    blamed: Option<u64>,
    loop_id: Option<usize>,
    samples: Option<SampleCounts>,
}

#[derive(Debug, Serialize)]
struct File {
    path: String,
    text: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    code: Vec<Row>,
    files: Vec<File>,
    #[serde(skip)]
    file_by_path: HashMap<String, usize>,
    /// For each row of the code table, its place in `code`.
    places: Vec<Option<u32>>,
}

impl Listing {
    /// `stalled` is by the row of the code table.
    pub fn new(
        waves: &dyn WaveSource,
        analysis: &Analysis,
        stalled: &[u64],
        samples: &[SampledInstruction],
    ) -> Self {
        let Analysis { report, model, trace, .. } = analysis;
        let source: Sources<'_> = &|path| waves.source_text(path);
        let mut sampled = HashMap::<_, SampleCounts>::new();
        for it in samples.iter().filter(|it| it.kernel.is_some() && it.kernel == report.dispatch.kernel) {
            // With the text, as two code objects may have a kernel of one name.
            *sampled.entry((it.pc.map(|pc| pc.0), it.text.as_deref())).or_default() += &it.counts;
        }
        let mut listing = Self { places: vec![None; trace.code.rows.len()], ..Self::default() };
        for InstructionCost { site, loop_id, hits, cost, .. } in report.listing.iter().flatten() {
            let frames = trace.code.rows[site.row as usize].frames();
            let row = Row {
                pc: Some(site.pc),
                code_object: Some(site.code_object),
                kernel: None,
                text: site.text.clone(),
                source: site.source.as_ref().map(|line| (listing.file(source, &line.path), line.line)),
                frames: frames
                    .filter_map(|frame| frame.line.map(|line| (listing.file(source, frame.path), line)))
                    .collect(),
                matrix: model.matrix_cycles(CodeIndex(site.row)).is_some(),
                in_focus: is_in_focus(report, *loop_id),
                hits: *hits,
                cycles: cost.cycles,
                stalled: stalled.get(site.row as usize).copied().unwrap_or(0),
                blamed: cost.blame,
                loop_id: *loop_id,
                samples: sampled.remove(&(Some(site.pc.0), Some(site.text.as_str()))),
            };
            listing.places[site.row as usize] = Some(listing.code.len() as u32);
            listing.code.push(row);
        }
        listing
    }

    /// The sampled instructions: kernel by kernel, the most sampled first, and there by address.
    pub fn of_samples(samples: &[SampledInstruction], source: Sources<'_>) -> Self {
        let mut totals = HashMap::<_, u64>::new();
        samples.iter().for_each(|it| *totals.entry(&it.kernel).or_default() += it.counts.total);
        let mut sorted = Vec::from_iter(samples);
        sorted.sort_by_key(|it| (Reverse(totals[&it.kernel]), &it.kernel, it.code_object, it.pc));
        let mut listing = Self::default();
        for it in sorted {
            let line = it.source.as_ref().map(|line| (listing.file(source, &line.path), line.line));
            listing.code.push(Row {
                pc: it.pc,
                code_object: it.code_object,
                kernel: Some(it.kernel.clone().unwrap_or_else(|| "unknown".into())),
                text: it.text.clone().unwrap_or_else(|| "(not disassembled)".into()),
                source: line,
                frames: Vec::from_iter(line),
                samples: Some(it.counts.clone()),
                ..Row::default()
            });
        }
        listing
    }

    fn file(&mut self, source: Sources<'_>, path: &str) -> usize {
        if let Some(&index) = self.file_by_path.get(path) {
            return index;
        }
        let text = source(path).filter(|text| text.len() <= LARGEST_SOURCE);
        self.file_by_path.insert(path.to_owned(), self.files.len());
        self.files.push(File { path: path.to_owned(), text });
        self.files.len() - 1
    }
}

/// Whether that loop is the one that the report explains, or lies inside it.
fn is_in_focus(report: &Report, loop_id: Option<usize>) -> bool {
    let focus = report.focus.as_ref().and_then(|focus| focus.loop_id);
    let parent = |&id: &usize| report.loops.iter().find(|found| found.id == id)?.parent;
    std::iter::successors(loop_id, parent).any(|id| Some(id) == focus)
}
