//! An analysis or a diff as text or Markdown. The JSON is `att_analysis`'s own types.

mod budget;
mod details;
mod diff;
mod headline;
mod page;
mod request;
mod run;
mod section;
mod summary;
mod typical;
mod words;

use att_analysis::{Diffs, RunReport};

pub use diff::verdict;
pub use headline::{conclusion, headline};
pub use page::Format;
use page::Page;
pub use request::Request;
use section::Section;

/// The lines that end a profile: any finding about the whole run, and then the `top` kernels, each with its share
/// of the time, its bound, its first finding and its source line.
pub fn top_kernels(run: &RunReport, format: Format, top: usize) -> String {
    let mut page = Page::new(format);
    run::top_kernels(&mut page, run, top);
    page.finish()
}

/// The rows of each list of a diff, unless `top` says: a terminal has less room than a script.
const TOP_IN_TEXT: usize = 5;
const TOP_IN_JSON: usize = 20;
const TOP_OF_TIMES_ALONE: usize = 20;

/// Writes the comparisons from the whole run down, each list cut to `top` rows.
pub fn diff(diffs: &Diffs, format: Format, top: Option<usize>) -> String {
    let mut page = Page::new(format);
    let top = top.unwrap_or(if diffs.kernels.is_empty() { TOP_OF_TIMES_ALONE } else { TOP_IN_TEXT });
    diffs.run.iter().for_each(|run| run::write_diff(&mut page, run, top));
    diff::write(&mut page, diffs, top);
    page.finish()
}

/// Cuts their lists for JSON. Those of the run stay whole unless `top` is given.
pub fn cut_diff(diffs: &mut Diffs, top: Option<usize>) {
    diffs.kernels.iter_mut().for_each(|diff| diff.keep_top(top.unwrap_or(TOP_IN_JSON)));
    diffs.run.as_mut().zip(top).into_iter().for_each(|(run, top)| run.keep_top(top));
}
