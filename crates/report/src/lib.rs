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

/// Writes the comparisons, each list cut to `top` rows.
pub fn diff(diffs: &Diffs, format: Format, top: usize) -> String {
    let mut page = Page::new(format);
    diff::write(&mut page, diffs, top);
    diffs.run.iter().for_each(|run| run::write_diff(&mut page, run, top));
    page.finish()
}
