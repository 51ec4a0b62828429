//! `att-launch package`.

use std::path::PathBuf;
use std::process::ExitCode;

use att_bundle::{Level, Validation};
use att_decode::DecodeOptions;
use att_formats::archive::{Compression, Content, Destination, checksum_path};
use att_input::Input;
use att_model::{Code, Error, Result, counted, printable, serialize_path, thousands};
use serde::Serialize;
use serde_json::json;

use super::validate;
use crate::output::{self, Output};
use crate::progress;

pub const EXAMPLES: &str = "Examples:
  att-launch package att-trace-gemm
  att-launch package att-trace-gemm --raw --compression zstd
  att-launch package att-trace-gemm --archive /data/gemm.tar.zst";

/// The arguments of `package`.
#[derive(Debug, clap::Args)]
pub struct Package {
    /// A capture root, a rocprofv3 output folder, one UI folder, or an archive
    #[arg(value_name = "ROOT")]
    path: PathBuf,
    /// The file to write [default: ROOT.tar.gz, beside the root]
    #[arg(long, visible_alias = "output", short = 'o', value_name = "FILE")]
    archive: Option<PathBuf>,
    /// How to compress [default: by the file's name, else gzip]
    #[arg(long, ignore_case = true)]
    compression: Option<Compressor>,
    /// Leave out what `decode` can make again, but keep the source snapshots
    #[arg(long)]
    raw: bool,
    /// Pack it even if validation fails, as for a bug report
    #[arg(long)]
    allow_invalid: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Compressor {
    #[value(alias = "gz")]
    Gzip,
    #[value(alias = "zst")]
    Zstd,
}

#[derive(Debug, Serialize)]
struct Packaged {
    #[serde(serialize_with = "serialize_path")]
    archive: PathBuf,
    #[serde(serialize_with = "serialize_path")]
    checksum_file: PathBuf,
    bytes: u64,
    sha256: String,
    raw: bool,
    left_out: Vec<String>,
    unneeded_code: Vec<String>,
    validation: Validation,
    warnings: Vec<Error>,
}

impl Package {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let input = Input::open(&self.path, &DecodeOptions::default())?;
        let destination = self.destination(&input)?;
        let validation = validate::check(&input, self.raw)?;
        if let Some(failure) = validation.failure().filter(|_| !self.allow_invalid) {
            let fix = failure.hint.as_ref().map(|hint| format!("{hint}; ")).unwrap_or_default();
            let failure = failure.hint(format!("{fix}--allow-invalid packs it as it is"));
            return validate::fail(output, &validation, &failure, &json!({ "validation": validation }));
        }

        let package = input.package(self.raw)?;
        let sizes = package.members.iter().map(|member| match member.content {
            Content::File(size) | Content::Substitute(_, size) => size,
            _ => 0,
        });
        let bar = progress::bytes("packing", Some(sizes.sum()));
        let packed = destination.pack(&package.members, &|bytes| bar.inc(bytes))?;
        drop(bar);

        let warnings = input.warnings();
        output::warn_all(
            validation.found(Level::Error).chain(validation.found(Level::Warning)).chain(&warnings),
        );
        let shown = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
        let result = Packaged {
            checksum_file: checksum_path(&packed.archive),
            archive: packed.archive,
            bytes: packed.bytes,
            sha256: packed.sha256,
            raw: self.raw,
            left_out: shown(&package.left_out),
            unneeded_code: shown(&package.unneeded_code),
            validation,
            warnings,
        };
        output.result(&result, || result.text())?;
        Ok(ExitCode::SUCCESS)
    }

    fn destination(&self, input: &Input) -> Result<Destination> {
        let chosen = self.compression.map(|compressor| match compressor {
            Compressor::Gzip => Compression::Gzip,
            Compressor::Zstd => Compression::Zstd,
        });
        let named = self.archive.as_deref().and_then(Compression::for_name);
        if chosen.zip(named).is_some_and(|(chosen, named)| chosen != named) {
            let message = "--compression contradicts the ending of the archive's name";
            return Err(Code::Usage.error(message).hint("leave out --compression; the name is enough"));
        }
        let compression = chosen.or(named).unwrap_or(Compression::Gzip);
        let beside = input.path().with_file_name(input.unpacked().file_name().unwrap_or_default());
        let archive =
            self.archive.clone().unwrap_or_else(|| beside.with_added_extension(compression.extension()));
        Destination::new(input.unpacked(), &archive, compression)
    }
}

impl Packaged {
    fn text(&self) -> String {
        let shown = |path: &PathBuf| printable(&path.to_string_lossy()).into_owned();
        let code = match self.unneeded_code.len() {
            0 => String::new(),
            count => format!(", and {} that no trace needs", counted(count as u64, "code object")),
        };
        format!(
            "archive   {} ({} bytes{})\nchecksum  {}\nsha256    {}\nleft out  the application's arguments{code}",
            shown(&self.archive),
            thousands(self.bytes),
            if self.raw { ", raw" } else { "" },
            shown(&self.checksum_file),
            self.sha256
        )
    }
}
