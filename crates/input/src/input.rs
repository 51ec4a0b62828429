//! A path that was unpacked and scanned.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use att_bundle::BundlePlace;
use att_bundle::names::{self, BundleName};
use att_capture::scan::Scan;
use att_decode::DecodeOptions;
use att_model::{Error, IoContext, Result, lock};

use crate::records::ResultFile;
use crate::scratch::Scratch;
use crate::totals;

/// A path that was looked through.
#[derive(Debug)]
pub struct Input {
    /// As given, with links resolved.
    pub(crate) path: PathBuf,
    /// The same, or where the archive was unpacked, or the UI folder that a named file belongs to.
    pub(crate) unpacked: PathBuf,
    /// Empty for a table of totals or one file of results.
    pub(crate) scan: Scan,
    pub(crate) bundles: Vec<BundlePlace>,
    pub(crate) options: DecodeOptions,
    pub(crate) scratch: Arc<Scratch>,
    /// Found when they are first asked for, as that opens files.
    pub(crate) result_files: OnceLock<Vec<ResultFile>>,
    is_archive: bool,
    warnings: Mutex<Vec<Error>>,
    pub(crate) notes: Mutex<Vec<String>>,
}

impl Input {
    /// Unpacks `path` if it is an archive, and lists what it holds. `options` apply to raw traces.
    pub fn open(path: &Path, options: &DecodeOptions) -> Result<Self> {
        let path = path.canonicalize().at("read", path)?;
        let scratch = Arc::new(Scratch::default());
        let in_ui_folder = ui_folder_of(&path);
        let results = in_ui_folder.is_none().then(|| ResultFile::named(&path)).flatten();
        let is_archive = results.is_none() && att_formats::archive::is_archive(&path);
        let unpacked = match is_archive {
            true => scratch.unpack_archive(&path)?,
            false => in_ui_folder.unwrap_or_else(|| path.clone()),
        };
        let is_one_table = results.is_some() || totals::is_table(&unpacked);
        let scan = if is_one_table { Scan::default() } else { Scan::of(&unpacked)? };
        Ok(Self {
            path,
            unpacked,
            bundles: att_bundle::places(&scan),
            scan,
            options: options.clone(),
            scratch,
            result_files: results.map_or_else(OnceLock::new, OnceLock::from),
            is_archive,
            warnings: Mutex::default(),
            notes: Mutex::default(),
        })
    }

    /// The path that was given, with links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its files are now: that path, or for an archive a temporary folder.
    pub fn unpacked(&self) -> &Path {
        &self.unpacked
    }

    /// Whether it is an archive, so that nothing written to [`Self::unpacked`] would last.
    pub fn is_archive(&self) -> bool {
        self.is_archive
    }

    /// What has been passed over so far, each once.
    pub fn warnings(&self) -> Vec<Error> {
        lock(&self.warnings).clone()
    }

    /// What was not read, though nothing is wrong with it.
    pub fn notes(&self) -> Vec<String> {
        lock(&self.notes).clone()
    }

    /// `error` with the user's own paths in place of temporary ones.
    pub fn explain(&self, error: Error) -> Error {
        self.scratch.explain(error)
    }

    pub(crate) fn warn(&self, warnings: impl IntoIterator<Item = Error>) {
        let mut known = lock(&self.warnings);
        for warning in warnings.into_iter().map(|warning| self.explain(warning)) {
            if !known.contains(&warning) {
                known.push(warning);
            }
        }
    }
}

/// The UI folder that a file lies in, or whose CSV or sidecar it is. A file chooser may offer only files.
fn ui_folder_of(file: &Path) -> Option<PathBuf> {
    let beside = BundleName::of_companion(file).map(|name| file.with_file_name(name.folder()));
    let around = file.parent().filter(|_| file.extension().is_some_and(|ending| ending == "json"));
    let mut folders = beside.into_iter().chain(around.map(Path::to_owned));
    folders.find(|folder| file.is_file() && folder.join(names::INDEX).is_file())
}
