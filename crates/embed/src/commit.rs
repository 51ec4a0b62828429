//! The commit that a source tree is at.

use std::path::{Path, PathBuf};
use std::process::Command;

/// `git archive` puts the hash here, as `.gitattributes` asks.
const ARCHIVED: &str = "$Format:%H$";
const DIGITS: usize = 12;

/// The start of the hash, with `-modified` if tracked files differ from it. `None` if nothing tells.
pub fn name(project: &Path) -> Option<String> {
    if !ARCHIVED.starts_with('$') {
        return Some(ARCHIVED[..DIGITS].to_owned());
    }
    let hash = git(project, &["rev-parse", "--verify", "HEAD"])?;
    let changes = git(project, &["status", "--porcelain", "--untracked-files=no"])?;
    Some(format!("{}{}", hash.get(..DIGITS)?, if changes.is_empty() { "" } else { "-modified" }))
}

/// Git's files of which one changes when the tree moves to another commit.
pub fn witnesses(project: &Path) -> Vec<PathBuf> {
    // A packed branch has no file of its own, but the log of HEAD still grows.
    let branch = git(project, &["symbolic-ref", "HEAD"]);
    let names = ["HEAD", "logs/HEAD", "reftable/tables.list"].into_iter().chain(branch.as_deref());
    let paths = names.filter_map(|name| git(project, &["rev-parse", "--git-path", name]));
    paths.map(|path| project.join(path)).filter(|path| path.is_file()).collect()
}

fn git(project: &Path, arguments: &[&str]) -> Option<String> {
    // Left to search, git would take the repository around an unpacked source archive for ours.
    let options = ["--git-dir=.git", "--work-tree=.", "--no-optional-locks"];
    let output = Command::new("git").current_dir(project).args(options).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
