//! Decoding a raw capture.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use att_decode::{DecodeOptions, Decoded, DecodedDispatch, Existing, RawCapture};
use att_input::Input;
use att_model::{EngineProblem, Error, Result, parse_integer, thousands};
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::flags::{DecodeFlags, WaveFlags};
use crate::output::{self, Output};
use crate::summary::summary;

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
        let existing = match (self.force, self.keep_existing) {
            (true, _) => Existing::Replace,
            (_, true) => Existing::Keep,
            _ => Existing::Refuse,
        };
        let wave_files = self.waves.wave_files();
        let options =
            DecodeOptions { existing, wave_files, dispatch_ids: self.dispatch_id, ..self.decode.options() };
        let decoded = decode_input(&self.path, self.output, self.taken_here, &options)?;
        let problems = || {
            decoded.dispatches.iter().filter(|dispatch| !dispatch.kept).flat_map(DecodedDispatch::problems)
        };
        let failure = decoded.refusal().cloned().or_else(|| verdict(&decoded, problems()));
        let warnings = decoded.warnings.iter().filter(|&warning| Some(warning) != failure.as_ref());
        warnings.chain(problems()).for_each(output::warn);
        match failure {
            None => output.result(&decoded, || summary(&decoded)).map(|()| ExitCode::SUCCESS),
            Some(error) if output.json => Ok(output.failure_with(&error, &decoded)),
            Some(error) => output::print(&summary(&decoded)).map(|()| output.failure(&error)),
        }
    }
}

fn decode_input(
    path: &Path,
    output: Option<PathBuf>,
    taken_here: bool,
    options: &DecodeOptions,
) -> Result<Decoded> {
    let input = Input::open(path, options)?;
    // An archive's bundles go beside it, into a folder of its name.
    let beside = || {
        let stem = input.path().with_extension("");
        if stem.extension().is_some_and(|end| end.eq_ignore_ascii_case("tar")) {
            stem.with_extension("")
        } else {
            stem
        }
    };
    let output = output.or_else(|| input.is_archive().then(beside));
    let raw = if taken_here { input.raw()?.taken_here() } else { input.raw()? };
    let mut decoded =
        decode_with_progress(&raw, output.as_deref(), options).map_err(|error| input.explain(error))?;
    let engines = decoded.dispatches.iter_mut().flat_map(|dispatch| &mut dispatch.engines);
    engines
        .flat_map(|engine| &mut engine.problems)
        .for_each(|problem| *problem = input.explain(problem.clone()));
    Ok(decoded)
}

/// A decode fails if a file is of no use, or if there is nothing but files without data.
fn verdict<'a>(decoded: &Decoded, problems: impl Iterator<Item = &'a Error>) -> Option<Error> {
    use EngineProblem as Problem;
    let mut engines = decoded.dispatches.iter().flat_map(|dispatch| &dispatch.engines);
    let no_data = engines.all(|engine| engine.has(Problem::EMPTY) || engine.has(Problem::ALL_ZEROS));
    let fatal: Vec<_> =
        problems.filter(|problem| no_data || Problem::UNUSABLE.contains(&problem.code.as_str())).collect();
    let rest = match decoded.dispatches.iter().filter(|dispatch| dispatch.failed).count() {
        0 => "everything else was written",
        1 => "no bundle was written for that dispatch",
        _ => "no bundle was written for some dispatches",
    };
    let message = match fatal.len() {
        0 => return None,
        1 => format!("{}; {rest}", fatal[0].message),
        count => format!("{count} traces could not be decoded in full, as the warnings say; {rest}"),
    };
    Some(Error { message, ..fatal[0].clone() })
}

/// Decodes what a run of the application left in `folder`: a root, or one process's folder.
/// Bundles that exist are kept, and the problems of single engines are left to the caller.
pub fn decode_root(folder: &Path, output: Option<&Path>, options: &DecodeOptions) -> Result<Decoded> {
    decode_with_progress(
        &RawCapture::find(folder)?.taken_here(),
        output,
        &DecodeOptions { existing: Existing::Keep, ..options.clone() },
    )
}

/// The progress shows only on a terminal.
fn decode_with_progress(
    capture: &RawCapture,
    output: Option<&Path>,
    options: &DecodeOptions,
) -> Result<Decoded> {
    let progress = options.progress.clone();
    let counts = move |_: &ProgressState, text: &mut dyn std::fmt::Write| {
        let [done, files, instructions] =
            [&progress.files_done, &progress.files, &progress.instructions].map(|count| count.load(Relaxed));
        let _ = write!(text, "{done} of {files} traces, {} instructions", thousands(instructions));
    };
    let style = ProgressStyle::with_template("{spinner} decoding: {counts}")
        .expect("a sound template")
        .with_key("counts", counts);
    let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    att_decode::decode(capture, output, options)
}
