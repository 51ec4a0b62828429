//! A finished profile, and what it comes to.

use att_analysis::{KernelSummary, RunReport, RunSettings, Scope};
use att_decode::DecodeOptions;
use att_input::Input;
use att_model::{Code, Error, Result};

use super::settings::Settings;
use crate::console::Console;
use crate::manifest::Manifest;

/// How many of the costliest kernels are shown, measured or not, unless the user says.
const USUALLY_SHOWN: usize = 5;

/// The verdict on a whole run.
#[derive(Debug)]
pub struct TopKernels {
    /// Its kernels start with the costliest and the chosen ones.
    pub run: RunReport,
    /// How many those are.
    pub count: usize,
}

/// A finished profile.
#[derive(Debug)]
pub struct Profiled {
    /// That of the root.
    pub manifest: Manifest,
    /// The tables of `--summary`, unless they went to files.
    pub summary: String,
    /// Whether the root holds timed launches, and the user has not asked to end at once.
    pub can_be_explained: bool,
}

impl Profiled {
    /// The application's own status if it failed in any run; else 1 if no launch could be chosen.
    pub fn exit_status(&self) -> u8 {
        self.manifest.returncode.unwrap_or(0).max(self.manifest.error.is_some().into())
    }

    /// Reads the root as `report` does. The warnings of that join the manifest's, but are not shown.
    pub fn top_kernels(&mut self, settings: &Settings, console: &dyn Console) -> Result<TopKernels> {
        let _explaining = console.working("explaining");
        let decoding = DecodeOptions { decoder: settings.options.decoder, ..settings.decoding.clone() };
        let input = Input::open(self.manifest.root.as_ref(), &decoding)?;
        let explanation = att_analysis::explain(&input.run()?, &Scope::default(), &RunSettings::default())?;
        let mut run =
            explanation.run().cloned().ok_or_else(|| Code::NothingRecorded.error("no launch was timed"))?;
        self.manifest.warnings.extend(run.warnings.iter().map(|warning| Error::from(warning.clone()).into()));

        let is_chosen =
            |kernel: &KernelSummary| self.manifest.chosen_launches.iter().any(|it| it.kernel == kernel.name);
        let costliest = settings.top.unwrap_or(USUALLY_SHOWN).min(run.kernels.len());
        let rest = &mut run.kernels[costliest..];
        rest.sort_by_cached_key(|kernel| !is_chosen(kernel));
        let count = costliest + rest.partition_point(is_chosen);
        Ok(TopKernels { run, count })
    }
}
