//! What goes into the archive of an input.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use att_archive::{Content, Member, list_members};

use att_capture::options::DecoderChoice;
use att_inspect::{RawNote, Role, codes, is_decoded, stats_path};
use att_model::{Error, Result};
use att_pipeline::DecodeOptions;

use crate::Input;
use crate::raw::{has_code, indexed, name_of};

/// Starts the names of what only serves a run: unfinished work, trigger mailboxes and job marks.
const PASSING_PREFIX: &str = ".att-";

impl Input {
    /// The members of its archive. With `raw`, bundles that can be made again keep only their source copies.
    pub fn members(&self, raw: bool) -> Result<Vec<Member>> {
        self.require_folder()?;
        let mut members = list_members(&self.unpacked)?;
        let is_passing = |name: &OsStr| name.to_string_lossy().starts_with(PASSING_PREFIX);
        members.retain(|member| !member.path.iter().any(is_passing));
        let mut members: Vec<_> =
            members.into_iter().flat_map(|member| self.settle_foreign(member)).collect();
        if raw {
            let (folders, note) = self.remakable()?;
            let stats: BTreeSet<_> = folders.iter().map(|folder| stats_path(folder)).collect();
            let is_made = |path: &Path| {
                let in_folder = path.parent().is_some_and(|folder| folders.contains(folder));
                (in_folder && is_bundle_file(path))
                    || stats.contains(path)
                    || path == Path::new(RawNote::FILE)
            };
            members.retain(|member| !is_made(&member.path));
            let kept: BTreeSet<_> =
                members.iter().filter_map(|member| Some(member.path.parent()?.to_owned())).collect();
            members.retain(|member| !folders.contains(&member.path) || kept.contains(&member.path));
            let bytes =
                serde_json::to_vec(&note).map_err(|cause| Error::new("internal", cause.to_string()))?;
            members.push(Member { path: RawNote::FILE.into(), content: Content::Bytes(bytes) });
        }
        Ok(members)
    }

    /// A link out of the root is followed only to a capture's own files, which validation has read through it.
    fn settle_foreign(&self, member: Member) -> Vec<Member> {
        if member.content != Content::Foreign {
            return vec![member];
        }
        let path = self.unpacked.join(&member.path);
        let is_ui = |folder: &Path| self.contents.ui_folders.iter().any(|known| known == folder);
        if is_ui(&path) {
            let inside =
                path.canonicalize().ok().and_then(|folder| list_members(&folder).ok()).unwrap_or_default();
            let files =
                inside.into_iter().filter(|file| matches!(file.content, Content::File(_) | Content::Folder));
            let files = files.map(|file| Member { path: member.path.join(file.path), ..file });
            return [Member { path: member.path.clone(), content: Content::Folder }]
                .into_iter()
                .chain(files)
                .collect();
        }
        let has_role = Role::of(&path.file_name().unwrap_or_default().to_string_lossy()).is_some();
        let is_ours = has_role || (path.parent().is_some_and(is_ui) && is_bundle_file(&path));
        if let Some(file) = fs::metadata(&path).ok().filter(|file| is_ours && file.is_file()) {
            return vec![Member { content: Content::File(file.len()), ..member }];
        }
        let message =
            format!("{} was left out: it is no file, or a link that leads out of the root", path.display());
        self.warn([
            Error::new("left_out", message).hint("to include what a link leads to, put a copy in its place")
        ]);
        Vec::new()
    }

    /// The places, relative to the root, of the bundles that `decode` can make from the raw files alone.
    fn remakable(&self) -> Result<(BTreeSet<PathBuf>, RawNote)> {
        let capture = self.find_raw()?;
        if capture.processes.is_empty() {
            let message =
                format!("{} has no raw trace, so --raw would leave out everything", self.path.display());
            return Err(Error::new(codes::RAW_MISSING, message).hint("leave out --raw"));
        }
        let options = DecodeOptions { decoder: DecoderChoice::Builtin, ..DecodeOptions::default() };
        let mut bundles = Vec::from_iter(self.raw_by_bundle(&capture));
        bundles.sort_by_key(|&(_, index)| index);
        let sources =
            self.raw_sources(&capture, &Vec::from_iter(bundles.iter().map(|&(_, index)| index)), &options)?;
        let mut folders = BTreeSet::new();
        for ((folder, index), source) in bundles.into_iter().zip(sources) {
            if has_code(&capture, index, &source) {
                folders.insert(folder.strip_prefix(&self.unpacked).unwrap_or(&folder).to_owned());
            } else if folder.is_dir() && is_decoded(&folder) {
                let message = format!(
                    "{} was kept: the raw files alone do not say which code it ran",
                    folder.display()
                );
                self.warn([Error::new("bundle_kept", message)]);
            }
        }
        let counted = indexed(&capture)
            .map(|(_, dispatch)| dispatch)
            .filter(|dispatch| !dispatch.info.counter_names.is_empty());
        let counter_names = counted
            .map(|dispatch| (name_of(dispatch).folder(), dispatch.info.counter_names.clone()))
            .collect();
        Ok((folders, RawNote { schema_version: RawNote::VERSION, counter_names }))
    }
}

fn is_bundle_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    att_inspect::is_bundle_file(&name)
}
