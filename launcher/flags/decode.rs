//! The flags that say how a raw capture is decoded.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use att_capture::options::DecoderChoice;
use att_decode::{DecodeOptions, WaveFiles};
use att_model::{WavePattern, parse_integer};
use clap::builder::{PossibleValuesParser, TypedValueParser};

const MOST_JOBS: usize = 1024;

/// For every command that may meet a raw capture.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Decoding")]
pub struct DecodeFlags {
    /// Which decoder runs; auto, the default, takes AMD's library from 0.2 on, and else the built-in one
    #[arg(long, ignore_case = true, value_parser = decoder_choice())]
    pub decoder: Option<DecoderChoice>,
    /// Where to look first for AMD's decoder library
    #[arg(long, alias = "att-library-path", value_name = "DIR")]
    pub decoder_dir: Vec<PathBuf>,
    /// Where a code object was loaded, if neither the trace nor the files beside it say
    #[arg(long, value_name = "ID=ADDRESS", value_delimiter = ',', value_parser = load_address)]
    pub load_address: Vec<(u64, u64)>,
    /// Leave PCs absolute where the trace does, as rocprofv3 would
    #[arg(long)]
    pub keep_absolute_pcs: bool,
    /// The in-trace counters, in order, for a capture that does not record their names
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub counter_names: Vec<String>,
    /// A folder with the kernel's source files, for a capture that has no copies of them
    #[arg(long, value_name = "DIR")]
    pub source_dir: Vec<PathBuf>,
    /// Threads that decode [default: one for each core, at most 16]
    #[arg(long, short = 'j', value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZeroUsize>,
}

/// For the commands that write a bundle.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Decoding")]
pub struct WaveFlags {
    /// Write the statistics, the listing and occupancy, but no waves
    #[arg(long, conflicts_with = "waves")]
    pub stats_only: bool,
    /// Write only these waves, such as se0_sm1_sl2_wv0 or se0_sm1; the statistics still cover all
    #[arg(long, alias = "wave", value_name = "NAME", value_delimiter = ',')]
    pub waves: Vec<WavePattern>,
}

impl DecodeFlags {
    /// The flags as settings.
    pub fn options(&self) -> DecodeOptions {
        DecodeOptions {
            decoder: self.decoder.unwrap_or_default(),
            decoder_dirs: self.decoder_dir.clone(),
            load_addresses: self.load_address.clone(),
            keep_absolute_pcs: self.keep_absolute_pcs,
            counter_names: self
                .counter_names
                .iter()
                .flat_map(|names| names.split_whitespace())
                .map(str::to_owned)
                .collect(),
            source_dirs: self.source_dir.clone(),
            jobs: self.jobs,
            ..DecodeOptions::default()
        }
    }

    /// An input file or a variable may choose the decoder too; the flags override them.
    pub fn override_choice(&self, options: &mut att_capture::Options) {
        options.decoder = self.decoder.unwrap_or(options.decoder);
        options.decoder_dir.splice(..0, self.decoder_dir.iter().cloned());
    }

    /// As [`Self::options`], for a command that passes over the waves several times.
    pub fn options_for_rereading(&self) -> DecodeOptions {
        DecodeOptions { keep_waves: true, ..self.options() }
    }
}

impl WaveFlags {
    /// The flags as a setting.
    pub fn wave_files(&self) -> WaveFiles {
        if self.stats_only || !self.waves.is_empty() {
            WaveFiles::Only(self.waves.clone())
        } else {
            WaveFiles::All
        }
    }
}

fn decoder_choice() -> impl TypedValueParser<Value = DecoderChoice> {
    PossibleValuesParser::new(DecoderChoice::WORDS.iter().copied()).try_map(|word| word.parse())
}

/// Reads `ID=ADDRESS`.
pub fn load_address(text: &str) -> Result<(u64, u64), String> {
    let (id, address) = text.split_once('=').ok_or("write it as ID=ADDRESS, such as 3=0x7f2c40000000")?;
    match (parse_integer(id)?, parse_integer(address)?) {
        (0, _) => {
            Err("code object ids count from 1; the id is the number at the end of the .out file's name"
                .into())
        }
        pair => Ok(pair),
    }
}

fn jobs(text: &str) -> Result<NonZeroUsize, String> {
    let count = NonZeroUsize::new(parse_integer(text)? as usize);
    count
        .filter(|count| count.get() <= MOST_JOBS)
        .ok_or_else(|| format!("give a number from 1 to {MOST_JOBS}"))
}
