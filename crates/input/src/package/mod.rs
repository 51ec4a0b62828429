//! What goes into the archive of an input: the capture, and nothing else.

mod arguments;
mod belonging;
mod text;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use att_bundle::RawNote;
use att_bundle::names::{is_bundle_file, is_decoded, stats_path};
use att_capture::options::DecoderChoice;
use att_capture::scan::Role;
use att_decode::{DecodeOptions, RawCapture, SampledCode};
use att_formats::archive::{Content, Member, list_members};
use att_model::{Code, Error, Result};

use self::belonging::{Belonging, Kind, file_name};
use crate::fuller::{Fuller, fuller};
use crate::input::Input;
use crate::raw::{has_code, indexed, name_of};

/// How many names such a warning lists.
const LISTED: usize = 6;

/// The content of an archive. Paths are relative to the root.
#[derive(Debug, Default)]
pub struct Package {
    /// What is packed, folders before their entries. Some of it lasts only as long as the [`Input`].
    pub members: Vec<Member>,
    /// The files and folders that are no part of the capture.
    pub left_out: Vec<PathBuf>,
    /// The code objects in which no wave of the traces ran.
    pub unneeded_code: Vec<PathBuf>,
}

impl Input {
    /// The content of its archive. With `raw`, bundles that can be made again keep only their source copies.
    pub fn package(&self, raw: bool) -> Result<Package> {
        self.require_folder()?;
        let capture = self.find_raw();
        // Why records cannot be read is for the validation to say.
        let recorded = self.scan.files(Role::Records).filter_map(Path::parent);
        let sampled: Vec<_> = recorded.filter_map(|folder| SampledCode::read(folder).ok()).collect();
        let belonging = Belonging::new(self, &capture, &sampled)?;
        let mut package = Package::default();
        for member in self.entries(&belonging)? {
            let path = self.unpacked.join(&member.path);
            let kind = belonging.kind(&path, member.content == Content::Folder);
            let content = match kind {
                Kind::Passing => continue,
                Kind::UnneededCode => {
                    package.unneeded_code.push(member.path);
                    continue;
                }
                Kind::Bystander => None,
                Kind::Capture | Kind::Users => self.resolve_link(&path, member.content, kind, &belonging),
                Kind::WithArguments(record) => match member.content {
                    Content::Foreign if !has_kept_its_name(&path) => None,
                    _ => self.without_arguments(&path, record, belonging.is_in_our_root(&path))?,
                },
            };
            match content {
                Some(content) => package.members.push(Member { path: member.path, content }),
                None => package.left_out.push(member.path),
            }
        }
        let lack = self.add_text(&capture, &sampled, &mut package.members)?;
        if raw {
            // A bundle would have had its own text.
            self.warn(lack);
            self.leave_out_bundles(&capture, &mut package.members)?;
        }
        self.warn(left_out_warning(&package.left_out));
        Ok(package)
    }

    /// What lies in the folders that can hold part of the capture, linked UI folders included.
    fn entries(&self, belonging: &Belonging<'_>) -> Result<Vec<Member>> {
        let mut entries = Vec::new();
        for member in list_members(&self.unpacked, &|folder| belonging.leads_to_members(folder))? {
            let path = self.unpacked.join(&member.path);
            let is_linked_bundle = member.content == Content::Foreign
                && belonging.is_ui_folder(&path)
                && has_kept_its_name(&path);
            match path.canonicalize().ok().filter(|_| is_linked_bundle) {
                Some(target) => {
                    let files = list_members(&target, &|_| false)?.into_iter();
                    let files = files.filter(|file| matches!(file.content, Content::File(_)));
                    entries.push(Member { path: member.path.clone(), content: Content::Folder });
                    entries.extend(files.map(|file| Member { path: member.path.join(file.path), ..file }));
                }
                None => entries.push(member),
            }
        }
        Ok(entries)
    }

    /// A link stays one if it leads to another member. Else only a file of the capture is read through it.
    fn resolve_link(
        &self,
        path: &Path,
        content: Content,
        kind: Kind,
        belonging: &Belonging<'_>,
    ) -> Option<Content> {
        let leads_to_member = || {
            let target = path.canonicalize().unwrap_or_default();
            matches!(belonging.kind(&target, target.is_dir()), Kind::Capture | Kind::Users)
        };
        match content {
            Content::Link(_) if leads_to_member() => Some(content),
            Content::Link(_) | Content::Foreign => {
                let file = fs::metadata(path).ok().filter(|file| file.is_file())?;
                (kind == Kind::Capture && has_kept_its_name(path)).then_some(Content::File(file.len()))
            }
            _ => Some(content),
        }
    }

    fn leave_out_bundles(&self, capture: &RawCapture, members: &mut Vec<Member>) -> Result<()> {
        let (folders, note) = self.remakable(capture)?;
        let stats: BTreeSet<_> = folders.iter().map(|folder| stats_path(folder)).collect();
        let is_made = |path: &Path| {
            let in_folder = path.parent().is_some_and(|folder| folders.contains(folder));
            (in_folder && is_bundle_file(&file_name(path)))
                || stats.contains(path)
                || path == Path::new(RawNote::FILE)
        };
        members.retain(|member| !is_made(&member.path));
        let kept: BTreeSet<_> =
            members.iter().filter_map(|member| Some(member.path.parent()?.to_owned())).collect();
        members.retain(|member| !folders.contains(&member.path) || kept.contains(&member.path));
        let bytes = serde_json::to_vec(&note).map_err(|cause| Code::Internal.error(cause.to_string()))?;
        members.push(Member { path: RawNote::FILE.into(), content: Content::Bytes(bytes) });
        Ok(())
    }

    /// The places, relative to the root, of the bundles that `decode` can make from the raw files alone.
    fn remakable(&self, capture: &RawCapture) -> Result<(BTreeSet<PathBuf>, RawNote)> {
        if capture.processes.is_empty() {
            let message =
                format!("{} has no raw trace, so --raw would leave out everything", self.path.display());
            return Err(Code::RawMissing.error(message).hint("leave out --raw"));
        }
        let options = DecodeOptions { decoder: DecoderChoice::Builtin, ..DecodeOptions::default() };
        let mut bundles = Vec::from_iter(self.raw_by_bundle());
        bundles.sort_by_key(|&(_, index)| index);
        let sources =
            self.raw_sources(capture, &Vec::from_iter(bundles.iter().map(|&(_, index)| index)), &options)?;
        let mut folders = BTreeSet::new();
        for ((folder, index), source) in bundles.into_iter().zip(sources) {
            let reason = match fuller(&capture.processes[index.0].dispatches[index.1], &folder) {
                Fuller::Bundle(_) => "some of its raw files are missing or cut short",
                _ if !has_code(capture, index, &source) => "the raw files alone do not say which code it ran",
                _ => {
                    folders.insert(folder.strip_prefix(&self.unpacked).unwrap_or(&folder).to_owned());
                    continue;
                }
            };
            if folder.is_dir() && is_decoded(&folder) {
                self.warn([Code::BundleKept.error(format!("{} was kept: {reason}", folder.display()))]);
            }
        }
        let counted = indexed(capture)
            .map(|(_, dispatch)| dispatch)
            .filter(|dispatch| !dispatch.info.counter_names.is_empty());
        let counter_names = counted
            .map(|dispatch| (name_of(dispatch).folder(), dispatch.info.counter_names.clone()))
            .collect();
        Ok((folders, RawNote { schema_version: RawNote::VERSION, counter_names }))
    }
}

/// Whether a link leads to something of its own name, as to a large file that was moved to another disk.
/// A link that came with someone's capture could otherwise lead to any of the reader's files.
fn has_kept_its_name(link: &Path) -> bool {
    link.canonicalize().is_ok_and(|target| target.file_name() == link.file_name())
}

fn left_out_warning(paths: &[PathBuf]) -> Option<Error> {
    let mut names: Vec<_> = paths.iter().take(LISTED).map(|path| path.display().to_string()).collect();
    if paths.len() > LISTED {
        names.push(format!("and {} more", paths.len() - LISTED));
    }
    let message = format!("left out, as no part of the capture: {}", names.join(", "));
    let hint = "your own files are packed if they lie in a root that the launcher made, and are not hidden";
    (!paths.is_empty()).then(|| Code::LeftOut.error(message).hint(hint))
}
