//! `att-launch report`.

use std::path::PathBuf;
use std::process::ExitCode;

use att_analysis::Overview;
use att_model::{Error, Result};
use att_report::{Layout, Section};
use clap::builder::PossibleValuesParser;

use crate::flags::{DecodeFlags, SelectionFlags};
use crate::output::{self, Output};

pub const EXAMPLES: &str = "Examples:
  att-launch report att-trace-gemm
  att-launch report att-trace-gemm --show waits,hotspots --top 10
  att-launch report att-trace-gemm --show iteration --markdown
  att-launch report rocprofv3-output --kernel gemm --rank 3 --iterations 10-14 --json";

const EVERY_SECTION: &str = "all";

/// The arguments of `report`.
#[derive(Debug, clap::Args)]
pub struct Report {
    /// A capture root, a rocprofv3 output folder, a UI folder, one .att, code.json or stats CSV, or an archive
    path: PathBuf,
    /// Print these sections instead of the summary. With --json, listing and iteration add their long lists
    #[arg(long, value_name = "SECTION", value_delimiter = ',', ignore_case = true, value_parser = sections())]
    show: Vec<String>,
    /// The most entries of each ranked list
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with_all = ["json", "text"])]
    markdown: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

fn sections() -> PossibleValuesParser {
    PossibleValuesParser::new(Section::ALL.map(|(name, _)| name).into_iter().chain([EVERY_SECTION]))
}

impl Report {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let run =
            self.selection.open_with(&self.path, &self.decode.options(), att_input::Input::run_or_totals)?;
        let mut overview = att_analysis::overview(&run, &self.selection.scope())?;
        let asked = |name: &str| self.show.iter().any(|word| word.eq_ignore_ascii_case(name));
        let wanted = Section::ALL.into_iter().filter(|(name, _)| asked(name) || asked(EVERY_SECTION));
        let sections: Vec<_> = wanted.map(|(_, section)| section).collect();
        let failure = nothing_to_explain(&overview);
        if !output.json {
            let layout = Layout { format: output::format(self.markdown), sections: &sections, top: self.top };
            output::print(&att_report::report(&overview, layout))?;
            return failure.map_or(Ok(ExitCode::SUCCESS), Err);
        }
        overview.keep_top(self.top);
        overview.report.listing.take_if(|_| !sections.contains(&Section::Listing));
        if let Some(typical) = overview.report.focus.as_mut().and_then(|focus| focus.typical.as_mut()) {
            typical.steps.take_if(|_| !sections.contains(&Section::Iteration));
        }
        match failure {
            Some(error) => Ok(output.failure_with(&error, &overview)),
            None => output.result(&overview, String::new).map(|()| ExitCode::SUCCESS),
        }
    }
}

/// A trace with no instruction that has a PC fails with the first warning, which is the nearest to the cause.
fn nothing_to_explain(overview: &Overview) -> Option<Error> {
    let coverage = &overview.report.coverage;
    let cause =
        coverage.warnings.first().filter(|_| coverage.instructions == coverage.unresolved_instructions)?;
    Some(Error { code: cause.code.clone(), message: cause.message.clone(), hint: cause.hint.clone() })
}
