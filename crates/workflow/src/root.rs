//! Takes a capture root: a new or empty folder, or the one that this launcher's job shares.
//!
//! Every step that decides is an exclusive create, so launchers need no lock, on NFS either.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use att_capture::Options;
use att_capture::layout::RANK_MANIFEST_PREFIX;
use att_capture::options::{Rank, keys};
use att_model::{Code, Error, IoContext, Result};

/// The variables that name a job, innermost launcher first.
const JOB_VARIABLES: [&str; 9] = [
    "PMIX_NAMESPACE",
    "OMPI_MCA_ess_base_jobid",
    "PMI_JOBID",
    "PMI_KVSNAME",
    "SLURM_JOB_ID",
    "SLURM_JOBID",
    "PBS_JOBID",
    "LSB_JOBID",
    "FLUX_JOB_ID",
];

/// A launcher that is one of several ranks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Membership {
    /// What all the job's launchers call it; fit for a file name.
    pub job: String,
    /// This launcher's place.
    pub rank: Rank,
}

impl Membership {
    /// This launcher's, if it was started once per rank.
    pub fn detect(options: &Options) -> Option<Self> {
        let rank = options.rank().filter(|rank| rank.size > 1)?;
        let named =
            JOB_VARIABLES.iter().find_map(|name| std::env::var(name).ok().filter(|id| !id.is_empty()));
        // Where the job has no name, its ranks on one node at least have one parent.
        let job = named.unwrap_or_else(|| {
            format!("{}-{}", att_capture::layout::host_name(), std::os::unix::process::parent_id())
        });
        Some(Self { job: name_part(&job), rank })
    }

    fn marker(&self) -> String {
        format!(".att-job-{}", self.job)
    }
}

/// A root that this launcher may write to.
#[derive(Debug)]
pub struct Root {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// Set if other launchers write there too.
    pub shared: Option<Membership>,
    /// The folders that were made for this capture, the innermost first.
    created: Vec<PathBuf>,
    /// It holds only this capture. In rocprofv3's layout it is the user's.
    is_own: bool,
}

impl Root {
    /// Takes `path`, which must be absent, empty, or in use by this launcher's job.
    pub fn take(path: &Path, shared: Option<Membership>) -> Result<Self> {
        check(path, shared.as_ref())?;
        let root = Self { is_own: true, ..Self::among_others(path, shared)? };
        if let Some(member) = &root.shared {
            let marker = root.path.join(member.marker());
            File::create(&marker).at("create", &marker)?;
        }
        // The manifest is the claim: of two launchers that both found the folder empty, one gets it.
        let claim = root.manifest_path();
        match File::create_new(&claim) {
            Ok(_) => Ok(root),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Err(not_empty(path)),
            Err(cause) => Err(Error::io("create", &claim, &cause)),
        }
    }

    /// Uses `path`, whatever it holds.
    pub fn among_others(path: &Path, shared: Option<Membership>) -> Result<Self> {
        let absolute = std::path::absolute(path).at("find", path)?;
        let created =
            absolute.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
        fs::create_dir_all(path).at("create", path)?;
        Ok(Self { path: path.canonicalize().at("find", path)?, shared, created, is_own: false })
    }

    /// Whether the manifest is written before the application runs: as the claim, or for other ranks to see.
    pub fn announces_itself(&self) -> bool {
        self.is_own || self.shared.is_some()
    }

    /// Goes on in the folder that the application's processes chose, and leaves no empty one behind.
    pub fn move_to(&mut self, path: PathBuf) {
        self.remove_if_empty();
        (self.path, self.created) = (path, Vec::new());
    }

    fn remove_if_empty(&self) {
        // This fails, as it should, where anything lies.
        self.created.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }

    /// Takes `path`, or if that is in use the first of `path.2`, `path.3` and so on that is free.
    pub fn take_new(path: &Path, shared: Option<Membership>) -> Result<Self> {
        let mut attempt = Self::take(path, shared.clone());
        for number in 2_u64.. {
            if !attempt.as_ref().is_err_and(|refusal| refusal.code == Code::OutputNotEmpty) {
                break;
            }
            attempt = Self::take(&path.with_added_extension(number.to_string()), shared.clone());
        }
        attempt
    }

    /// Where this launcher's manifest goes.
    pub fn manifest_path(&self) -> PathBuf {
        match &self.shared {
            Some(member) => self.path.join(format!("{RANK_MANIFEST_PREFIX}{}.json", member.rank.rank)),
            None => self.path.join(att_capture::layout::MANIFEST),
        }
    }

    /// Gives the root back, after the application could not be started.
    pub fn release(&self) {
        if self.announces_itself() {
            let _ = fs::remove_file(self.manifest_path());
        }
        if let Some(marker) = self.shared.as_ref().map(Membership::marker)
            && entries(&self.path).is_ok_and(|names| names == [&*marker])
        {
            let _ = fs::remove_file(self.path.join(marker));
        }
        self.remove_if_empty();
    }

    /// Moves all that the root holds into a new folder beside it, which is returned.
    pub fn set_aside(&self) -> Result<PathBuf> {
        let mut names = (1_u64..).map(|number| self.path.with_added_extension(format!("attempt{number}")));
        let aside = names.find(|name| fs::symlink_metadata(name).is_err()).expect("the names never end");
        fs::create_dir(&aside).at("create", &aside)?;
        for name in entries(&self.path)? {
            fs::rename(self.path.join(&name), aside.join(&name)).at("move", self.path.join(&name))?;
        }
        Ok(aside)
    }
}

/// Refuses a folder that [`Root::take`] would refuse, and changes nothing.
pub fn check(path: &Path, shared: Option<&Membership>) -> Result<()> {
    refuse_file(path)?;
    if !path.exists() {
        return Ok(());
    }
    // The marker is looked for last: a rank makes it before anything else.
    let usable =
        entries(path)?.is_empty() || shared.is_some_and(|member| path.join(member.marker()).exists());
    if usable { Ok(()) } else { Err(not_empty(path)) }
}

/// Refuses a path that can be no folder.
pub fn refuse_file(path: &Path) -> Result<()> {
    if path.exists() && !path.is_dir() {
        let message = format!("{} is a file, not a folder", path.display());
        return Err(Code::OutputNotEmpty.error(message).hint("name another folder"));
    }
    Ok(())
}

/// The root of a capture without `--output`, in the current folder. All ranks of a job get the same.
pub fn default_path(process: &keys::Process, shared: Option<&Membership>) -> PathBuf {
    let which =
        shared.map_or_else(|| process.started_as("%Y%m%d-%H%M%S"), |member| format!("job-{}", member.job));
    format!("att-{}-{which}", name_part(&process.tag())).into()
}

fn name_part(text: &str) -> String {
    let keep = |character: char| character.is_ascii_alphanumeric() || "._".contains(character);
    text.chars().take(100).map(|character| if keep(character) { character } else { '-' }).collect()
}

fn entries(folder: &Path) -> Result<Vec<std::ffi::OsString>> {
    fs::read_dir(folder)
        .and_then(|listing| listing.map(|entry| Ok(entry?.file_name())).collect())
        .at("read", folder)
}

fn not_empty(path: &Path) -> Error {
    Code::OutputNotEmpty
        .error(format!("{} is not empty, and nothing is ever overwritten", path.display()))
        .hint(
            "name a new folder with --output, or leave --output out; -d takes a folder that has files in it",
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn member(job: &str, rank: u32) -> Option<Membership> {
        Some(Membership { job: job.to_owned(), rank: Rank { rank, size: 4 } })
    }

    #[test]
    fn only_other_ranks_of_the_same_job_join() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("new/root");
        Root::take(&path, member("7", 0)).unwrap();
        Root::take(&path, member("7", 3)).unwrap();
        for outsider in [member("7", 3), member("8", 1), None] {
            assert_eq!(Root::take(&path, outsider).unwrap_err().code, Code::OutputNotEmpty);
        }
        assert!(Root::take_new(&path, member("7", 3)).unwrap().path.ends_with("root.2"));
        assert!(Root::take_new(&path, None).unwrap().path.ends_with("root.3"));
    }

    #[test]
    fn of_launchers_that_race_for_a_root_one_wins() {
        let scratch = tempfile::tempdir().unwrap();
        let winners = std::thread::scope(|scope| {
            let racers: Vec<_> = (0..8).map(|_| scope.spawn(|| Root::take(scratch.path(), None))).collect();
            racers.into_iter().filter_map(|racer| racer.join().unwrap().ok()).count()
        });
        assert_eq!(winners, 1);
    }

    #[test]
    fn a_released_root_is_as_it_was_found() {
        let scratch = tempfile::tempdir().unwrap();
        Root::take(&scratch.path().join("new"), None).unwrap().release();
        Root::take(scratch.path(), None).unwrap().release();
        Root::take(scratch.path(), member("7", 1)).unwrap().release();
        assert!(entries(scratch.path()).unwrap().is_empty());
    }
}
