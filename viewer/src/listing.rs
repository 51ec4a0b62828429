//! The instructions that ran, with their costs and their source files.

use std::collections::HashMap;

use att_analysis::{Address, Analysis, InstructionCost, Report};
use att_model::{CodeIndex, WaveSource};
use serde::Serialize;

/// A larger source file is left out.
const LARGEST_SOURCE: usize = 4 << 20;

/// An index into [`Listing::files`], and a line.
type Frame = (usize, u32);

#[derive(Debug, Serialize)]
pub struct Row {
    pc: Address,
    code_object: u64,
    text: String,
    /// The line that the report names.
    source: Option<Frame>,
    /// All inline frames, innermost first.
    frames: Vec<Frame>,
    matrix: bool,
    in_focus: bool,
    hits: u64,
    cycles: u64,
    /// The cycles that were not work. [`crate::waves`] counts them.
    pub stalled: u64,
    blamed: Option<u64>,
}

#[derive(Debug, Serialize)]
struct File {
    path: String,
    text: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    pub code: Vec<Row>,
    files: Vec<File>,
    #[serde(skip)]
    file_by_path: HashMap<String, usize>,
    /// For each row of the code table, its place in `code`.
    #[serde(skip)]
    places: Vec<Option<u32>>,
}

impl Listing {
    pub fn new(source: &dyn WaveSource, Analysis { report, model, trace, .. }: &Analysis) -> Self {
        let mut listing = Self { places: vec![None; trace.code.rows.len()], ..Self::default() };
        for InstructionCost { site, loop_id, hits, cost, .. } in report.listing.iter().flatten() {
            let frames = trace.code.rows[site.row as usize].frames();
            let row = Row {
                pc: site.pc,
                code_object: site.code_object,
                text: site.text.clone(),
                source: site.source.as_ref().map(|line| (listing.file(source, &line.path), line.line)),
                frames: frames
                    .filter_map(|frame| frame.line.map(|line| (listing.file(source, frame.path), line)))
                    .collect(),
                matrix: model.matrix_cycles(CodeIndex(site.row)).is_some(),
                in_focus: is_in_focus(report, *loop_id),
                hits: *hits,
                cycles: cost.cycles,
                stalled: 0,
                blamed: cost.blame,
            };
            listing.places[site.row as usize] = Some(listing.code.len() as u32);
            listing.code.push(row);
        }
        listing
    }

    /// Where a row of the code table is listed.
    #[inline]
    pub fn place(&self, code: CodeIndex) -> Option<u32> {
        *self.places.get(code.0 as usize)?
    }

    fn file(&mut self, source: &dyn WaveSource, path: &str) -> usize {
        if let Some(&index) = self.file_by_path.get(path) {
            return index;
        }
        let text = source.source_text(path).filter(|text| text.len() <= LARGEST_SOURCE);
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
