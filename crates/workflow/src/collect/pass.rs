//! The runs of the application that one command asks for, each with its root.

use std::path::{Path, PathBuf};

use att_capture::Options;
use att_capture::options::{Layout, keys};
use att_model::Result;

use crate::probe::Capability;
use crate::root::{self, Membership, Root};

/// One job of the command line or the input file, ready to run.
#[derive(Clone)]
pub struct Pass {
    pub options: Options,
    /// Its root.
    pub path: PathBuf,
    /// What `probe` found, if it was asked.
    pub capability: Option<Capability>,
    /// In rocprofv3's layout, `-o` as the launcher expands it.
    pub path_prefix: Option<String>,
    /// Whether `path` is a folder of its own below the output.
    has_subfolder: bool,
    /// Set if the launchers of other ranks have the same path.
    shared: Option<Membership>,
}

impl Pass {
    /// Gives a job its root, and refuses one that is in use. `subfolder` is its folder in the output, if it has one.
    pub fn new(mut options: Options, subfolder: Option<String>, process: &keys::Process) -> Result<Self> {
        let is_in_place = options.layout == Layout::Rocprofv3;
        if is_in_place {
            choose_output(&mut options, subfolder.is_some());
        }
        let pattern = options.output.as_ref().map(|pattern| pattern.as_os_str());
        // With a key such as %rank% in the path, each rank has a root to itself.
        let has_own_root = pattern.is_some_and(|pattern| process.is_singled_out_by(pattern));
        let shared = if has_own_root { None } else { Membership::detect(&options) };
        let base = match pattern {
            Some(pattern) => PathBuf::from(process.expand(pattern)),
            None => root::default_path(process, shared.as_ref()),
        };
        let path = base.join(subfolder.as_deref().unwrap_or_default()).components().collect::<PathBuf>();
        let (has_subfolder, mut destination) = (subfolder.is_some(), None);
        if is_in_place {
            [&base, &path].into_iter().try_for_each(|folder| root::refuse_file(folder))?;
            let with_keys = options.output.as_ref().filter(|pattern| **pattern != base);
            destination = with_keys.map(|pattern| pattern.join(subfolder.unwrap_or_default()));
        } else if pattern.is_some() {
            // In a job, other ranks may have made the folders of the passes already.
            root::check(if shared.is_some() { &path } else { &base }, shared.as_ref())?;
        }
        let path_prefix = is_in_place.then(|| options.path_prefix(process));
        Ok(Self {
            options: Options { destination, ..options },
            path,
            capability: None,
            path_prefix,
            has_subfolder,
            shared,
        })
    }

    /// A pass that turns out to be needed after this one, which ran in `root`. Its `subfolder` lies beside
    /// this one's, or else inside that root.
    pub fn further(&self, options: Options, subfolder: &str, root: &Path) -> Self {
        let place =
            |own: &Path| if self.has_subfolder { own.with_file_name(subfolder) } else { own.join(subfolder) };
        let (path, destination) = match &self.options.destination {
            Some(pattern) => (place(&self.path), Some(place(pattern))),
            None => (place(root), None),
        };
        Self { options: Options { destination, ..options }, path, has_subfolder: true, ..self.clone() }
    }

    /// Claims the root. Where the path was not the user's choice, another will do if it is taken.
    pub fn take_root(&self) -> Result<Root> {
        match self.options.output {
            _ if self.path_prefix.is_some() => Root::among_others(&self.path, self.shared.clone()),
            Some(_) => Root::take(&self.path, self.shared.clone()),
            None => Root::take_new(&self.path, self.shared.clone()),
        }
    }
}

/// Without `-d`, the output folder is the current one.
fn choose_output(options: &mut Options, has_subfolder: bool) {
    if options.output.is_some() {
        return;
    }
    // Where `-o` leads all other files elsewhere, ours go there too: the current folder may be read-only.
    let split = options.name.as_deref().and_then(|name| name.rsplit_once('/'));
    (options.output, options.name) = match split {
        Some((folder, name)) if !name.is_empty() && !has_subfolder && !options.wants_thread_trace() => {
            (Some(format!("{folder}/").into()), Some(name.to_owned()))
        }
        _ => (Some(".".into()), options.name.clone()),
    };
}
