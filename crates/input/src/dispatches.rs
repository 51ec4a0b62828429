//! The dispatches of an input, each read from its raw trace or from its bundle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use att_bundle::Bundle;
use att_bundle::Sidecar;
use att_bundle::names::BundleName;
use att_capture::layout::TraceFile;
use att_capture::scan::Role;
use att_decode::{RawCapture, RawDispatch, RawSource};
use att_model::{Code, DispatchInfo, Error, PackedWaveVisitor, Result, Run, Trace, WaveSource, WaveVisitor};

use crate::fuller::{Fuller, fuller};
use crate::input::Input;
use crate::places::{Place, places};
use crate::raw::{Disassemblers, has_code};
use crate::scratch::Scratch;
use crate::totals;

/// Which form is read of a dispatch that has both, unless the other holds more.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Prefer {
    /// The raw trace, which knows more, provided that its code is here and can be disassembled.
    #[default]
    Raw,
    /// The bundle, provided that it is whole.
    Bundle,
}

enum Form {
    Raw(Box<RawSource>),
    Bundle(Box<Bundle>),
}

impl Form {
    fn source(&self) -> &dyn WaveSource {
        match self {
            Self::Bundle(bundle) => bundle.as_ref(),
            Self::Raw(raw) => raw.as_ref(),
        }
    }
}

/// One dispatch, ready to be read. It keeps the input's temporary files alive.
pub struct Opened {
    form: Form,
    info: DispatchInfo,
    scratch: Arc<Scratch>,
    source_dirs: Vec<std::path::PathBuf>,
}

impl Opened {
    /// The bundle, if it is that which is read.
    pub fn bundle(&self) -> Option<&Bundle> {
        match &self.form {
            Form::Bundle(bundle) => Some(bundle),
            Form::Raw(_) => None,
        }
    }

    fn source(&self) -> &dyn WaveSource {
        self.form.source()
    }

    /// With the user's own paths in place of temporary ones.
    fn in_users_terms(&self, streamed: Result<Trace>) -> Result<Trace> {
        let mut trace = streamed.map_err(|error| self.scratch.explain(error))?;
        trace.info.run_folder.clone_from(&self.info.run_folder);
        for problem in trace.engines.iter_mut().flat_map(|engine| &mut engine.health.problems) {
            *problem = self.scratch.explain(problem.clone());
        }
        Ok(trace)
    }
}

impl WaveSource for Opened {
    fn info(&self) -> &DispatchInfo {
        &self.info
    }

    fn gfxip(&self) -> Option<u8> {
        self.source().gfxip()
    }

    fn stream(&self, visit: &mut WaveVisitor<'_>) -> Result<Trace> {
        self.in_users_terms(self.source().stream(visit))
    }

    fn stream_instructions(&self, visit: &mut PackedWaveVisitor<'_>) -> Result<Trace> {
        self.in_users_terms(self.source().stream_instructions(visit))
    }

    fn source_text(&self, path: &str) -> Option<String> {
        // A raw trace looks there itself, and checks what it finds.
        let chosen = self.bundle().and_then(|_| att_decode::source_in_folders(path, &self.source_dirs));
        chosen.or_else(|| self.source().source_text(path))
    }
}

impl Input {
    /// The run's traces, of which there is at least one, and none of its records. Traces are read raw where [`Prefer::Raw`] allows.
    ///
    /// A bundle that cannot be read is left out with a warning, unless nothing else can be read either.
    pub fn run_of_waves(&self) -> Result<Run> {
        self.run_preferring(Prefer::Raw)
    }

    /// As [`Self::run_of_waves`], but where there are no waves, the tables of totals stand in for them.
    pub fn run_or_totals(&self) -> Result<Run> {
        let no_waves = match self.run_of_waves() {
            Err(error) if error.code == Code::BundlePartial => error,
            other => return other,
        };
        let mut tables: Vec<_> = self.scan.files(Role::Stats).map(Path::to_owned).collect();
        if tables.is_empty() {
            tables.extend(self.scan.ui_folders.iter().map(|folder| folder.join(att_bundle::names::CODE)));
            tables.extend(self.unpacked.is_file().then(|| self.unpacked.clone()));
        }
        let has_several_runs = tables.iter().any(|table| table.parent() != tables[0].parent());
        let mut sources = Vec::<Box<dyn WaveSource>>::new();
        let mut has_hits = false;
        for table in &tables {
            let ui_folder = match BundleName::of_companion(table) {
                Some(name) => table.with_file_name(name.folder()),
                None => table.parent().unwrap_or(table).to_owned(),
            };
            let known = Sidecar::beside(&ui_folder).ok().flatten().map(|sidecar| sidecar.dispatch);
            let mut source = totals::read(table, known).map_err(|error| self.explain(error))?;
            has_hits |= source.trace.totals.iter().flatten().any(|total| total.hits > 0);
            source.trace.info.run_folder =
                table.parent().filter(|_| has_several_runs).map(|run| self.scan.relative(run));
            for (path, copy) in att_bundle::snapshots::read(&ui_folder) {
                source
                    .sources
                    .insert(path, String::from_utf8_lossy(&std::fs::read(copy).unwrap_or_default()).into());
            }
            sources.push(Box::new(source));
        }
        match tables.first() {
            None => Err(no_waves),
            Some(table) if !has_hits => Err(totals::nothing_ran(table)),
            Some(_) => Ok(Run::of_traces(sources)),
        }
    }

    /// As [`Self::run_of_waves`], with the choice of form.
    pub fn run_preferring(&self, prefer: Prefer) -> Result<Run> {
        if prefer == Prefer::Raw
            && let Some(raw) = self.raw_behind_old_bundle()
        {
            return Ok(Run::of_traces(vec![Box::new(raw)]));
        }
        let capture = self.find_raw();
        let (mut sources, mut failures) = (Vec::<Box<dyn WaveSource>>::new(), Vec::new());
        for opened in self.open_places(&capture, &self.places_in(&capture)?, prefer)? {
            match opened {
                Ok(opened) => sources.push(Box::new(opened)),
                Err(error) => failures.push(error),
            }
        }
        if sources.is_empty() && !failures.is_empty() {
            return Err(failures.swap_remove(0));
        }
        self.warn(failures);
        let recorded = capture.processes.into_iter().filter_map(|process| process.recorded);
        Ok(Run { processes: recorded.collect(), traces: sources, records: Vec::new() })
    }

    /// If the input is one UI folder that an old decoder made: its raw trace, if that lies beside it.
    /// Otherwise the answer would depend on which decoder the capturing machine had.
    fn raw_behind_old_bundle(&self) -> Option<Opened> {
        let folder = &self.unpacked;
        let name = BundleName::of(folder).filter(|_| self.scan.ui_folders == std::slice::from_ref(folder))?;
        let root = folder.parent().filter(|root| has_traces_of(name, root))?;
        Bundle::open(folder).and_then(|bundle| bundle.has_old_decoder()).ok().filter(|&is_old| is_old)?;

        let around = Self::open(root, &self.options).ok()?;
        let capture = around.find_raw();
        let places = around.places_in(&capture).ok()?;
        let place = places.into_iter().find(|place| place.bundle.as_ref() == Some(folder))?;
        let opened = around.open_places(&capture, &[place], Prefer::Raw).ok()?.pop()?.ok()?;
        opened.bundle().is_none().then_some(opened)
    }

    pub(crate) fn places_in(&self, capture: &RawCapture) -> Result<Vec<Place>> {
        self.warn(capture.warnings.iter().cloned());
        let mut places = places(&self.scan, &self.bundles, capture);
        let found = places.len();
        places.retain(|place| place.name.is_none_or(|name| self.is_wanted(name.dispatch)));
        if places.is_empty() { Err(self.nothing_found(found)) } else { Ok(places) }
    }

    fn nothing_found(&self, unwanted: usize) -> Error {
        let path = self.path.display();
        if unwanted > 0 {
            Code::NoSuchDispatch
                .error(format!("{path} has no dispatch with that id"))
                .hint("`att-launch validate` lists its dispatches")
        } else if !self.scan.has(Role::Stats) && self.has_records() {
            Code::NoTrace
                .error(format!("{path} has no thread trace, only what other services recorded"))
                .hint("`report`, `diff`, `view` and `export` read that; for waves, capture with --att")
        } else if self.scan.has(Role::Stats) || totals::is_table(&self.unpacked) {
            Code::BundlePartial
                .error(format!("{path} has statistics, but neither waves nor a raw trace"))
                .hint(
                    "`report` shows its hotspots; for all else, give the folder with the .att and .out files",
                )
        } else {
            Code::NoTrace
                .error(format!("{path} holds neither a raw trace (.att) nor a bundle (ui_output_*)"))
                .hint("give a capture's output folder, a UI folder, an .att file, or an archive of one")
        }
    }

    /// One result for each place.
    pub(crate) fn open_places(
        &self,
        capture: &RawCapture,
        places: &[Place],
        prefer: Prefer,
    ) -> Result<Vec<Result<Opened>>> {
        let mut disassemblers = Disassemblers::default();
        let mut wants_raw = |place: &Place| {
            let index = place.raw?;
            let has_rival = place.bundle.as_ref().is_some_and(|folder| {
                self.bundle_comes_first(&capture.processes[index.0].dispatches[index.1], folder, prefer)
            });
            (!has_rival && (place.bundle.is_none() || disassemblers.serve(capture, index))).then_some(index)
        };
        let wanted = Vec::from_iter(places.iter().filter_map(&mut wants_raw).collect::<BTreeSet<_>>());
        let sources = self.raw_sources(capture, &wanted, &self.options)?;
        let mut sources: BTreeMap<_, _> = wanted.into_iter().zip(sources).collect();

        let open = |place: &Place| {
            let raw = place.raw.and_then(|index| Some((index, sources.remove(&index)?)));
            let form = match (raw, &place.bundle) {
                (Some((index, raw)), Some(folder)) if !has_code(capture, index, &raw) && is_whole(folder) => {
                    self.open_bundle(folder).unwrap_or(Form::Raw(Box::new(raw)))
                }
                (Some((_, raw)), _) => Form::Raw(Box::new(raw)),
                (None, Some(folder)) => self.open_bundle(folder)?,
                (None, None) => return Err(self.nothing_found(0)),
            };
            let info = DispatchInfo { run_folder: place.run_folder.clone(), ..form.source().info().clone() };
            Ok(Opened {
                form,
                info,
                scratch: Arc::clone(&self.scratch),
                source_dirs: self.options.source_dirs.clone(),
            })
        };
        Ok(places.iter().map(open).collect())
    }

    fn bundle_comes_first(&self, raw: &RawDispatch, folder: &Path, prefer: Prefer) -> bool {
        if !is_whole(folder) {
            return false;
        }
        match fuller(raw, folder) {
            Fuller::Neither => prefer == Prefer::Bundle,
            Fuller::Raw => false,
            Fuller::Bundle(lack) => {
                self.warn([lack]);
                true
            }
        }
    }

    fn open_bundle(&self, folder: &Path) -> Result<Form> {
        let bundle = Bundle::open(folder).map_err(|error| self.explain(error))?;
        if bundle.is_partial() {
            let message =
                format!("{} was written with only {} of its waves", folder.display(), bundle.waves().len());
            let hint = "for all of them, give the raw trace on a machine with a disassembler";
            let partial = self.explain(Code::BundlePartial.error(message).hint(hint));
            if bundle.waves().is_empty() {
                return Err(partial);
            }
            self.warn([partial]);
        }
        Ok(Form::Bundle(Box::new(bundle)))
    }
}

/// Whether a trace file of that dispatch lies in `root` or a folder in it. It spares a search of all
/// that happens to lie around a bundle.
fn has_traces_of(name: BundleName, root: &Path) -> bool {
    let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let is_trace = |entry: &std::fs::DirEntry| {
        let trace = TraceFile::parse(&entry.file_name().to_string_lossy());
        trace.is_some_and(|trace| (trace.agent, trace.dispatch_id) == (name.agent, name.dispatch))
    };
    entries(root).any(|entry| is_trace(&entry) || entries(&entry.path()).any(|inner| is_trace(&inner)))
}

/// Whether a UI folder has its index, and no wave was left out of it.
fn is_whole(folder: &Path) -> bool {
    folder.join(att_bundle::names::INDEX).is_file()
        && !matches!(Sidecar::beside(folder), Ok(Some(sidecar)) if sidecar.partial)
}
