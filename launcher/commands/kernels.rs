//! `kernels`: lists what an application launches, and traces nothing.

use std::process::ExitCode;

use att_model::{Result, printable};
use att_workflow::kernels::{self, Listing};

use crate::flags::{OptionFlags, RunFlags};
use crate::output::{Output, Stderr};

pub const EXAMPLES: &str = "\
Examples:
  att-launch kernels -- ./app
  att-launch kernels --top 10 --after 5 -- python3 train.py";

/// The flags of `kernels`.
#[derive(Debug, clap::Args)]
pub struct Kernels {
    /// Show only the N costliest kernels
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    options: OptionFlags<false>,
    #[command(flatten)]
    run: RunFlags,
}

impl Kernels {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let run = self.run.settings()?;
        let listing = Listing::take(&run, &self.options.options()?, self.top.unwrap_or(usize::MAX), &Stderr)?;
        let Some(failure) = &listing.failure else {
            output.result(&listing, || text(&listing))?;
            return Ok(ExitCode::SUCCESS);
        };
        // What an application launched before it failed is still worth a look.
        if !output.json && !listing.is_empty() {
            output.result(&listing, || text(&listing))?;
        }
        output.failure_with(failure, &listing);
        Ok(listing.returncode.max(1).into())
    }
}

fn text(listing: &Listing) -> String {
    let mut lines = Vec::new();
    if let Some(label) = listing.origin.label() {
        lines.push(format!("({label}; the times are modelled)"));
    }
    lines.push(kernels::table(&listing.kernels).trim_end().to_owned());
    if listing.omitted > 0 {
        lines.push(format!("and {} more", listing.omitted));
    }
    lines.push(match &listing.command_display {
        Some(command) => {
            format!("\nTo trace the costliest kernel in steady state:\n  {}", printable(command))
        }
        None => "\nThe filters let none of these launches through.".to_owned(),
    });
    lines.join("\n")
}
