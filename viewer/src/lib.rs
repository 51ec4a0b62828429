//! The self-contained HTML page. The figures are `att_analysis`'s; the script in `page/` only shows them.

mod dispatch;
mod facts;
mod html;
mod listing;
mod overview;
mod pack;
mod pipes;
mod tracks;
mod waves;

use att_analysis::{Analysis, Comparison, Diff, Scope, Warning};
use att_model::{Code, Error, Result, Run, WaveSource};

pub use crate::dispatch::Embedded;
use crate::dispatch::Room;
use crate::overview::Overview;

/// The instructions that a page embeds unless it is told otherwise.
pub const DEFAULT_INSTRUCTIONS: u64 = 8_000_000;
/// The most that it can be told: a browser's tab has only so much memory.
pub const MOST_INSTRUCTIONS: u64 = 32_000_000;
/// The points of all occupancy and counter tracks of a page.
const POINTS: u64 = 4_000_000;

/// A finished page.
#[derive(Debug)]
pub struct Page {
    /// The file's text.
    pub html: String,
    /// How much it holds of each dispatch.
    pub dispatches: Vec<Embedded>,
    /// Why dispatches are missing from it, and what limits the others.
    pub warnings: Vec<Error>,
}

/// A page of the run's traces. One that cannot be read becomes a warning, unless all are such.
pub fn view(run: &Run, scope: &Scope, max_instructions: u64) -> Result<Page> {
    let sources = &run.traces;
    let (mut analysed, mut failures) = (Vec::new(), Vec::new());
    for source in sources {
        match att_analysis::analyse(source.as_ref(), scope) {
            Ok(mut analysis) => {
                // Packing reads these again, one dispatch at a time.
                analysis.trace.engines = Vec::new();
                analysed.push((source.as_ref(), analysis));
            }
            Err(error) if sources.len() == 1 => return Err(error),
            Err(error) => {
                let message =
                    format!("dispatch {} is left out: {}", source.info().launch.dispatch_id, error.message);
                failures.push(Error { message, ..error });
            }
        }
    }
    if analysed.is_empty() {
        let nothing = || Code::NothingSelected.error("there is no dispatch to show");
        return Err(failures.into_iter().next().unwrap_or_else(nothing));
    }
    let analysed: Vec<_> = analysed.iter().map(|(source, analysis)| (*source, analysis)).collect();
    let mut page = assemble(&analysed, None, failures, max_instructions)?;
    for (source, analysis) in &analysed {
        let which = if sources.len() > 1 {
            format!("dispatch {}: ", source.info().launch.dispatch_id)
        } else {
            String::new()
        };
        for Warning { code, message, hint } in analysis.report.coverage.warnings.clone() {
            page.warnings.push(Error { code, message: which.clone() + &message, hint });
        }
    }
    Ok(page)
}

/// A page with before and after side by side.
pub fn compare(before: &dyn WaveSource, after: &dyn WaveSource, comparison: &Comparison) -> Result<Page> {
    let sides = [(before, &comparison.before), (after, &comparison.after)];
    assemble(&sides, Some(&comparison.diff), Vec::new(), DEFAULT_INSTRUCTIONS)
}

fn assemble(
    analysed: &[(&dyn WaveSource, &Analysis)],
    diff: Option<&Diff>,
    warnings: Vec<Error>,
    max_instructions: u64,
) -> Result<Page> {
    let reports: Vec<_> = analysed.iter().map(|(_, analysis)| &analysis.report).collect();
    let overview = Overview::new(&reports, diff, &warnings);
    let json = serde_json::to_vec(&overview).expect("strings and numbers");
    let mut blobs = vec![("overview".to_owned(), pack::blob([json.as_slice()]))];

    let wants: Vec<_> = reports.iter().map(|report| report.coverage.instructions).collect();
    let shares = att_model::fair_shares(max_instructions, &wants);
    let mut spare = max_instructions - shares.iter().sum::<u64>();
    let mut dispatches = Vec::new();
    for (index, (&(source, analysis), share)) in analysed.iter().zip(shares).enumerate() {
        let room = Room { instructions: share + spare, points: POINTS / analysed.len() as u64 };
        let packed = dispatch::pack(source, analysis, room)?;
        spare = room.instructions - packed.embedded.embedded_instructions as u64;
        blobs.push((format!("dispatch-{index}"), packed.description));
        blobs.push((format!("columns-{index}"), packed.columns));
        dispatches.push(packed.embedded);
    }
    Ok(Page { html: html::document(&overview.title(), &blobs), dispatches, warnings })
}
