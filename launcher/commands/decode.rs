//! `att-launch decode`.

use std::path::PathBuf;
use std::process::ExitCode;

use att_decode::{DecodeOptions, Existing};
use att_input::{Input, Selection};
use att_model::{Result, parse_integer};

use crate::flags::{DecodeFlags, WaveFlags};
use crate::output::{self, Output};
use crate::{progress, summary};

pub const EXAMPLES: &str = "Examples:
  att-launch decode att-trace-gemm
  att-launch decode rocprofv3-output --output bundle --decoder builtin
  att-launch decode rocprofv3-output --force --load-address 3=0x7f2c40000000
  att-launch decode capture.tar.zst --output stats --stats-only";

/// The arguments of `decode`.
#[derive(Debug, clap::Args)]
pub struct Decode {
    /// A capture root, a rocprofv3 output folder, one .att file, or an archive
    path: PathBuf,
    /// Where to write [default: beside the raw files]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace bundles that exist, unless they hold more than the new ones
    #[arg(long, conflicts_with = "keep_existing")]
    force: bool,
    /// Succeed even if every bundle exists already
    #[arg(long)]
    keep_existing: bool,
    /// Decode only these launches of each kernel, counted from 1 as when capturing
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_integer, conflicts_with = "dispatch_id")]
    launch: Vec<u64>,
    /// Decode only the dispatches with these ids, the last number in the .att names
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = parse_integer)]
    dispatch_id: Vec<u64>,
    /// Set by the tool library, for the traces of its own process.
    #[arg(long, hide = true, env = att_decode::TAKEN_HERE_VARIABLE)]
    taken_here: bool,
    #[command(flatten)]
    decode: DecodeFlags,
    #[command(flatten)]
    waves: WaveFlags,
}

impl Decode {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let options = self.options();
        let input = Input::open(&self.path, &options)?;
        let mut capture = if self.taken_here { input.raw()?.taken_here() } else { input.raw()? };
        if !self.launch.is_empty() {
            capture = Selection { launches: self.launch, ..Selection::default() }.pick_raw(capture)?;
        }
        let progress = progress::decoding(&options.progress);
        let decoded = input.write_bundles(&capture, self.output, &options)?;
        drop(progress);

        let failure = decoded.failure();
        let warnings = decoded.warnings.iter().filter(|&warning| Some(warning) != failure.as_ref());
        output::warn_all(warnings.chain(decoded.new_problems()));
        let text = || summary::decode::text(&decoded, summary::decode::Hottest::Listed);
        match failure {
            None => output.result(&decoded, text).map(|()| ExitCode::SUCCESS),
            Some(error) if output.json => Ok(output.failure_with(&error, &decoded)),
            Some(error) => output::print(&text()).map(|()| output.failure(&error)),
        }
    }

    fn options(&self) -> DecodeOptions {
        let existing = match (self.force, self.keep_existing) {
            (true, _) => Existing::Replace,
            (_, true) => Existing::Keep,
            _ => Existing::Refuse,
        };
        DecodeOptions {
            existing,
            wave_files: self.waves.wave_files(),
            dispatch_ids: self.dispatch_id.clone(),
            ..self.decode.options()
        }
    }
}
