//! `att-launch report`.

mod run;

use std::path::PathBuf;
use std::process::ExitCode;

use att_analysis::{Overview, RunSettings};
use att_model::{Error, Result};
use att_report::{Layout, Section};
use clap::builder::PossibleValuesParser;

use self::run::Records;
use crate::flags::{DecodeFlags, SelectionFlags};
use crate::output::{self, Output};

pub const EXAMPLES: &str = "Examples:
  att-launch report att-trace-gemm
  att-launch report att-trace-gemm --show waits,hotspots --top 10
  att-launch report att-trace-gemm --show iteration --markdown
  att-launch report 4711_kernel_trace.csv
  att-launch report rocprofv3-output --kernel gemm --rank 3 --iterations 10-14 --json";

const EVERY_SECTION: &str = "all";
const RUN_SECTION: &str = "run";
const TOP: usize = 20;

/// The arguments of `report`.
#[derive(Debug, clap::Args)]
pub struct Report {
    /// A capture root, a rocprofv3 output folder, a UI folder, one .att, CSV, JSON or rocpd file, or an archive
    path: PathBuf,
    /// Print these sections instead of the summary. With --json, listing and iteration add their long lists
    #[arg(long, value_name = "SECTION", value_delimiter = ',', ignore_case = true, value_parser = sections())]
    show: Vec<String>,
    /// The most entries of each ranked list [default: 20; in JSON, the lists under `run` are whole]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The peak of the GPU's memory in GB/s, for the counters' metrics [default: as published for the product]
    #[arg(long, value_name = "GB/S", value_parser = run::parse_bandwidth)]
    peak_bandwidth: Option<f64>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with_all = ["json", "text"])]
    markdown: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

fn sections() -> PossibleValuesParser {
    PossibleValuesParser::new(
        Section::ALL.map(|(name, _)| name).into_iter().chain([RUN_SECTION, EVERY_SECTION]),
    )
}

impl Report {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let asked = |name: &str| self.show.iter().any(|word| word.eq_ignore_ascii_case(name));
        let wanted = Section::ALL.into_iter().filter(|(name, _)| asked(name) || asked(EVERY_SECTION));
        let sections: Vec<_> = wanted.map(|(_, section)| section).collect();
        let layout = Layout {
            format: output::format(self.markdown),
            sections: &sections,
            top: self.top.unwrap_or(TOP),
        };
        let records = Records::wanted(asked(RUN_SECTION), asked(EVERY_SECTION), &sections, output);
        let run =
            self.selection.open_with(&self.path, &self.decode.options(), |input| records.read(input))?;
        let settings = RunSettings {
            gfx_target: self.selection.scope().gfx_target,
            peak_bandwidth: self.peak_bandwidth,
        };
        let summary = run::summarise(&run, &settings, self.top.filter(|_| output.json))?;
        if let Some(summary) = summary.as_ref().filter(|_| run.traces.is_empty()) {
            self.selection.require_no_waves()?;
            return run::print_alone(summary, layout, asked(EVERY_SECTION), output);
        }
        let mut overview = att_analysis::overview(&run, &self.selection.scope())?;
        let failure = nothing_to_explain(&overview);
        if !output.json {
            output::print(&att_report::report(&overview, layout))?;
            summary.iter().try_for_each(|summary| run::print_below(summary, layout, self.top))?;
            return failure.map_or(Ok(ExitCode::SUCCESS), Err);
        }
        overview.run = summary;
        overview.keep_top(layout.top);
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
