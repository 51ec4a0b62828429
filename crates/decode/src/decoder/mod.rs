//! The two decoders behind one interface.

mod child;
mod library;
mod outcome;
mod records;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use att_capture::options::DecoderChoice;
use att_model::{BlockStore, Code, Disassembly, Error, Pc, Record, RecordSink, Result};
use att_rocm::{Mapping, Search, search_path};
use att_sqtt::{FailureKind, Piece, PieceSink, Resources};

pub use self::library::DecoderLibrary;
pub use self::outcome::{Failure, Outcome};
use crate::DecodeOptions;
use crate::engine::MOST_UNPACKED;

const HEADER_BYTES: usize = 8;
const KEPT_PADDING: usize = 4096;
const LIBRARY: &str = "librocprof-trace-decoder.so";
const LIBRARY_PATH: &str = "ROCPROF_ATT_LIBRARY_PATH";

/// Where AMD's library runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Isolation {
    /// In a forked child for each file, so that an abort costs only that file.
    #[default]
    Child,
    /// In this process, which belongs to someone else and must not be forked.
    InProcess,
}

/// A decoder of thread traces.
#[derive(Debug, Clone)]
pub enum Decoder {
    /// Ours.
    Builtin,
    /// AMD's.
    Library(DecoderLibrary, Isolation),
    /// Ours, and an old one of AMD's for a chip that ours cannot read.
    BuiltinOr(DecoderLibrary, Isolation),
}

/// The places to look for AMD's library, each with the files there: `chosen` (folders or files),
/// `ROCPROF_ATT_LIBRARY_PATH`, and then each ROCm, the application's first.
pub fn decoder_places(chosen: &[PathBuf], application_rocm: Option<&Path>) -> Vec<(PathBuf, Vec<PathBuf>)> {
    let places = named_places(chosen).into_iter().chain(search_path::library_folders(application_rocm));
    let files = |place: &Path| {
        if place.is_file() { vec![place.to_owned()] } else { search_path::library_files(place, LIBRARY) }
    };
    places.map(|place| (place.clone(), files(&place))).collect()
}

fn named_places(chosen: &[PathBuf]) -> Vec<PathBuf> {
    [chosen.to_vec(), search_path::variable_paths(LIBRARY_PATH)].concat()
}

/// The first usable library in [`decoder_places`].
pub fn find_decoder(chosen: &[PathBuf], application_rocm: Option<&Path>) -> Search<DecoderLibrary> {
    Search::run(decoder_places(chosen, application_rocm), DecoderLibrary::open)
}

impl Decoder {
    /// The decoder for a choice, with a warning if a folder that the user named was of no use.
    pub fn choose(
        choice: DecoderChoice,
        chosen: &[PathBuf],
        application_rocm: Option<&Path>,
        isolation: Isolation,
    ) -> Result<(Self, Option<Error>)> {
        if choice == DecoderChoice::Builtin {
            return Ok((Self::Builtin, None));
        }
        let search = find_decoder(chosen, application_rocm);
        if let Some(old) =
            search.found.clone().filter(|found| choice == DecoderChoice::Auto && found.is_old())
        {
            return Ok(Self::in_place_of(old, chosen, application_rocm, isolation));
        }
        let missing = |message: String| {
            Code::DecoderNotFound
                .error(message)
                .hint(format!("give --decoder-dir the folder that holds {LIBRARY}, or use --decoder builtin"))
        };
        if choice == DecoderChoice::Library && search.found.is_none() {
            return Err(missing(format!(
                "AMD's trace decoder library was not found; tried:{}",
                search.places()
            )));
        }
        // Falling back silently would hide a mistyped folder.
        let named = named_places(chosen);
        let is_named = |library: &DecoderLibrary| named.iter().any(|place| library.path.starts_with(place));
        let named_in_vain = !named.is_empty() && !search.found.as_ref().is_some_and(is_named);
        let warning = search.tried.first().filter(|_| named_in_vain).map(|first| {
            let (path, outcome) = (first.path.display(), &first.outcome);
            missing(format!("AMD's trace decoder library was not taken from {path}: {outcome}"))
        });
        Ok((search.found.map_or(Self::Builtin, |library| Self::Library(library, isolation)), warning))
    }

    /// What `auto` takes where the first library is an old one: results must not depend on its being there.
    fn in_place_of(
        old: DecoderLibrary,
        chosen: &[PathBuf],
        application_rocm: Option<&Path>,
        isolation: Isolation,
    ) -> (Self, Option<Error>) {
        let warning = chosen.iter().any(|place| old.path.starts_with(place)).then(|| {
            let message = format!("{} is older than 0.2, so it is passed over", old.path.display());
            Code::DecoderOld.error(message).hint("to run it all the same, add --decoder library")
        });
        let current = Search::run(decoder_places(chosen, application_rocm), |path| {
            Some(DecoderLibrary::open(path)?).filter(|library| !library.is_old()).ok_or_else(String::new)
        });
        let decoder = match current.found {
            Some(library) => Self::Library(library, isolation),
            None => Self::BuiltinOr(old, isolation),
        };
        (decoder, warning)
    }

    /// AMD's library, if that is what decodes this trace.
    fn library_for(&self, trace: &[u8]) -> Option<(&DecoderLibrary, Isolation)> {
        match self {
            Self::Library(library, isolation) => Some((library, *isolation)),
            Self::BuiltinOr(library, isolation) if is_of_newer_chip(trace) => Some((library, *isolation)),
            _ => None,
        }
    }

    /// Which decoder reads these traces, for people.
    pub fn name(&self, mut traces: impl Iterator<Item = Mapping>) -> String {
        let library = match self {
            Self::Builtin => None,
            Self::Library(library, _) => Some(library),
            Self::BuiltinOr(library, _) => traces.any(|trace| is_of_newer_chip(&trace)).then_some(library),
        };
        match library {
            Some(library) => format!("library {} ({})", library.version, library.path.display()),
            None => "builtin".into(),
        }
    }

    /// Decodes the trace of one shader engine.
    pub fn decode(&self, trace: &[u8], code: &mut dyn Disassembly, sink: &mut RecordSink<'_>) -> Outcome {
        let outcome = match self.library_for(trace) {
            // The library would invent waves in bytes that are no trace.
            Some((library, isolation)) if has_header(trace) => {
                with_library(library, isolation, trace, code, sink)
            }
            _ => from_builtin(att_sqtt::decode_streaming(trace, code, sink)),
        };
        noting_all_zeros(outcome, trace)
    }

    /// The same, but the built-in decoder gives long waves in pieces.
    pub(crate) fn decode_in_pieces(
        &self,
        trace: &[u8],
        resources: Resources<'_>,
        code: &mut dyn Disassembly,
        sink: &mut PieceSink<'_>,
    ) -> Result<Outcome> {
        if self.library_for(trace).is_some() {
            return Ok(self.decode(trace, code, &mut |record| sink(Piece::Record(record))));
        }
        Ok(noting_all_zeros(from_builtin(att_sqtt::decode_in_pieces(trace, resources, code, sink)?), trace))
    }
}

/// Follows a trace's waves through `code` with the built-in decoder, for a caller that needs none of them.
pub(crate) fn follow_waves(
    trace: &[u8],
    code: &mut dyn Disassembly,
    mut see: impl FnMut(Record<'_>),
) -> Result<()> {
    let resources = Resources {
        store: &BlockStore::new(std::env::temp_dir()),
        most_unpacked: MOST_UNPACKED,
        more_threads: DecodeOptions::default().threads() - 1,
        with_states: false,
        on_progress: &|_| {},
    };
    let sink = &mut |piece: Piece<'_>| {
        if let Piece::Record(record) = piece {
            see(record);
        }
        ControlFlow::Continue(())
    };
    att_sqtt::decode_in_pieces(trace, resources, code, sink).map(drop)
}

fn noting_all_zeros(mut outcome: Outcome, trace: &[u8]) -> Outcome {
    if outcome.used_bytes <= HEADER_BYTES && trace.len() > HEADER_BYTES && att_sqtt::identify(trace).is_some()
    {
        outcome.failure = Some(Failure::AllZeros);
    }
    outcome
}

/// Serves no code, for a pass that needs no PCs.
#[derive(Debug)]
pub struct NoCode;

impl Disassembly for NoCode {
    fn instruction(&mut self, _: Pc) -> Option<(&str, u32)> {
        None
    }
}

/// Whether it starts like a trace, even of a chip that the built-in decoder does not know.
fn has_header(trace: &[u8]) -> bool {
    header_failure(trace).is_none() || is_of_newer_chip(trace)
}

/// Whether it is the trace of a chip that the built-in decoder does not know.
pub fn is_of_newer_chip(trace: &[u8]) -> bool {
    matches!(header_failure(trace), Some(FailureKind::UnsupportedVersion(_)))
}

fn header_failure(trace: &[u8]) -> Option<FailureKind> {
    let start = &trace[..trace.len().min(HEADER_BYTES + 1)];
    att_sqtt::decode(start, &mut NoCode, &mut |_| ControlFlow::Break(())).failure.map(|failure| failure.kind)
}

fn from_builtin(outcome: att_sqtt::Outcome) -> Outcome {
    Outcome {
        failure: outcome.failure.map(|failure| match failure.kind {
            FailureKind::Empty => Failure::Empty,
            FailureKind::AllZeros => Failure::AllZeros,
            _ => Failure::Refused(failure.to_string()),
        }),
        lines_skipped: Some(outcome.lines_skipped),
        unknown_tokens: outcome.unknown_tokens,
        used_bytes: outcome.used_bytes,
        loads: Some(outcome.loads),
    }
}

fn with_library(
    library: &DecoderLibrary,
    isolation: Isolation,
    trace: &[u8],
    code: &mut dyn Disassembly,
    sink: &mut RecordSink<'_>,
) -> Outcome {
    // The library walks padding token by token. Some must stay, as it treats the last tokens differently.
    let used_bytes = att_sqtt::used_bytes(trace);
    let trace = &trace[..trace.len().min(used_bytes + KEPT_PADDING)];
    let mut translator = records::Translator::new(code, sink, library.has_events());
    let failure = match isolation {
        Isolation::Child => child::parse(library, trace, &mut translator),
        Isolation::InProcess => library.parse(trace, &mut translator).map(Failure::Refused),
    };
    Outcome { failure, used_bytes, ..Outcome::default() }
}
