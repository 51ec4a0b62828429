//! The two shared libraries that the launcher carries, unpacked where a process can load them.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use att_model::{Code, IoContext, Result};

/// A library inside this executable.
pub struct Library {
    file_name: &'static str,
    /// Its bytes, and their hash.
    content: (&'static [u8], &'static str),
    /// The variable that names a copy to use instead.
    override_variable: &'static str,
}

/// The tool library, which runs inside the traced application.
pub static TOOL: Library = Library {
    file_name: "libatt_launch.so",
    content: att_embed::shared_library!(att_launch),
    override_variable: "ATT_LAUNCH_TOOL_LIBRARY",
};

/// The replay runtime, which stands in for rocprofiler-sdk.
pub static REPLAY: Library = Library {
    file_name: "libatt_replay.so",
    content: att_embed::shared_library!(att_replay),
    override_variable: "ATT_LAUNCH_REPLAY_LIBRARY",
};

impl Library {
    /// An absolute path that `dlopen` and `ROCP_TOOL_LIBRARIES` accept.
    pub fn path(&self) -> Result<PathBuf> {
        if let Some(path) = env::var_os(self.override_variable).filter(|path| !path.is_empty()) {
            return fs::canonicalize(&path).at("find", &path);
        }
        let mut refusals = Vec::new();
        for folder in cache_folders() {
            match self.unpack(&folder) {
                Ok(path) => return Ok(path),
                Err(cause) => refusals.push(format!("{}: {cause}", folder.display())),
            }
        }
        Err(Code::NoCacheFolder.error(format!("cannot unpack {}\n{}", self.file_name, refusals.join("\n"))))
    }

    fn unpack(&self, cache: &Path) -> io::Result<PathBuf> {
        // The loader splits its lists at these.
        if cache.as_os_str().as_bytes().iter().any(|byte| b": ".contains(byte)) {
            return Err(io::Error::other("the path holds a colon or a blank"));
        }
        let (bytes, hash) = self.content;
        let folder = cache.join(hash);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let owner = fs::symlink_metadata(cache)?;
        if owner.uid() != rustix::process::geteuid().as_raw() || fs::metadata(cache)?.mode() & 0o022 != 0 {
            return Err(io::Error::other("another user can write to it"));
        }
        if rustix::fs::statvfs(&folder)?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC) {
            return Err(io::Error::other("it is mounted noexec"));
        }
        let path = folder.join(self.file_name);
        if !fs::read(&path).is_ok_and(|present| present == bytes) {
            // Rewriting a loaded library in place would crash its host.
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(bytes)?;
            file.persist(&path)?;
        }
        Ok(path)
    }
}

/// The places to try, best first. A home folder comes first, as the nodes of a cluster share it.
fn cache_folders() -> Vec<PathBuf> {
    let from = |variable: &str, tail: &str| env::var_os(variable).map(|base| Path::new(&base).join(tail));
    let private = format!("att-launch-{}", rustix::process::geteuid().as_raw());
    let shared = [env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()].map(|base| base.join(&private));
    [
        from("XDG_CACHE_HOME", "att-launch"),
        from("HOME", ".cache/att-launch"),
        from("XDG_RUNTIME_DIR", "att-launch"),
    ]
    .into_iter()
    .flatten()
    .chain(shared)
    .filter(|folder| folder.is_absolute())
    .collect()
}
