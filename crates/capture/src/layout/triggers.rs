//! How a running process is asked for a trace: through files in a folder that only its user can enter.
//!
//! The asker writes `<id>.request`, and removes it to withdraw. The process answers in `<id>.reply`,
//! and rewrites that as traces arrive. Files work across the nodes of a cluster and need no socket.

use std::fs::{self, DirBuilder, File};
use std::io::Read;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use att_model::{Error, IoContext, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::TRIGGERS;

const REQUEST: &str = "request";
const REPLY: &str = "reply";
const LARGEST_MESSAGE: u64 = 1 << 20;

/// What the asker wants.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// The kernels; without it, those that the process's own filters let through.
    pub kernel_regex: Option<String>,
    /// How many of their next launches.
    pub count: u64,
    /// A name for the traces.
    pub label: Option<String>,
    /// Seconds after which the process drops the request, should the asker have died.
    pub lifetime_seconds: u64,
}

/// What has come of a request so far.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// The dispatch ids of the traces that are on disk.
    pub dispatch_ids: Vec<u64>,
    /// Whether no more will come.
    pub done: bool,
    /// Why the request failed.
    pub error: Option<Error>,
}

/// The trigger folder of one process.
#[derive(Debug, Clone)]
pub struct Mailbox(PathBuf);

impl Mailbox {
    /// Makes the folder, for the process that listens.
    pub fn create(process_folder: &Path) -> Result<Self> {
        let folder = process_folder.join(TRIGGERS);
        DirBuilder::new().mode(0o700).create(&folder).at("create", &folder)?;
        Ok(Self(folder))
    }

    /// The folder of a process that listens, or did when it was killed.
    pub fn find(process_folder: &Path) -> Option<Self> {
        Some(Self(process_folder.join(TRIGGERS))).filter(|mailbox| mailbox.0.is_dir())
    }

    /// Whether it belongs to the calling user.
    pub fn is_own(&self) -> bool {
        fs::symlink_metadata(&self.0).is_ok_and(|folder| is_own(&folder))
    }

    /// Removes the folder, unless an asker has yet to read its reply.
    pub fn close(&self) {
        let _ = fs::remove_dir(&self.0);
    }

    /// Posts a request. `id` must be a plain file name that no other asker uses.
    pub fn ask(&self, id: &str, request: &Request) -> Result<()> {
        self.write(id, REQUEST, request)
    }

    /// Takes a request back, with its reply.
    pub fn withdraw(&self, id: &str) {
        for kind in [REQUEST, REPLY] {
            let _ = fs::remove_file(self.path(id, kind));
        }
    }

    /// The ids of the posted requests.
    pub fn ids(&self) -> Vec<String> {
        let names = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.file_name());
        names
            .filter_map(|name| Some(name.to_str()?.strip_suffix(REQUEST)?.strip_suffix('.')?.into()))
            .collect()
    }

    /// A request, if it is sound and the calling user wrote it.
    pub fn request(&self, id: &str) -> Option<Request> {
        self.read(id, REQUEST)
    }

    /// Answers a request, in place of any earlier answer.
    pub fn answer(&self, id: &str, reply: &Reply) -> Result<()> {
        self.write(id, REPLY, reply)
    }

    /// The latest answer.
    pub fn reply(&self, id: &str) -> Option<Reply> {
        self.read(id, REPLY)
    }

    fn path(&self, id: &str, kind: &str) -> PathBuf {
        self.0.join(format!("{id}.{kind}"))
    }

    fn write(&self, id: &str, kind: &str, message: &impl Serialize) -> Result<()> {
        let (path, partial) = (self.path(id, kind), self.path(id, &format!("{kind}.partial")));
        let text = serde_json::to_vec(message).expect("messages hold only strings and numbers");
        fs::write(&partial, text).and_then(|()| fs::rename(&partial, &path)).at("write", &path)
    }

    fn read<T: DeserializeOwned>(&self, id: &str, kind: &str) -> Option<T> {
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags).open(self.path(id, kind)).ok()?;
        file.metadata().ok().filter(|file| file.is_file() && is_own(file))?;
        let mut text = Vec::new();
        file.take(LARGEST_MESSAGE).read_to_end(&mut text).ok()?;
        serde_json::from_slice(&text).ok()
    }
}

fn is_own(file: &fs::Metadata) -> bool {
    file.uid() == rustix::process::geteuid().as_raw()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_answered_and_withdrawn() {
        let process = tempfile::tempdir().unwrap();
        assert!(Mailbox::find(process.path()).is_none());
        let listener = Mailbox::create(process.path()).unwrap();
        assert_eq!(fs::metadata(&listener.0).unwrap().mode() & 0o077, 0);

        let asker = Mailbox::find(process.path()).unwrap();
        let request = Request { kernel_regex: Some("gemm".into()), count: 2, ..Request::default() };
        asker.ask("a.b", &request).unwrap();
        assert_eq!(listener.ids(), ["a.b"]);
        assert_eq!((listener.request("a.b"), asker.reply("a.b")), (Some(request), None));

        let reply = Reply { dispatch_ids: vec![7], done: true, error: None };
        listener.answer("a.b", &reply).unwrap();
        assert_eq!(asker.reply("a.b"), Some(reply));
        asker.withdraw("a.b");
        listener.close();
        assert!(Mailbox::find(process.path()).is_none());
    }

    #[test]
    fn only_a_plain_file_of_this_user_is_a_request() {
        let process = tempfile::tempdir().unwrap();
        let mailbox = Mailbox::create(process.path()).unwrap();
        mailbox.ask("own", &Request::default()).unwrap();
        std::os::unix::fs::symlink("own.request", mailbox.path("link", REQUEST)).unwrap();
        assert_eq!(mailbox.request("link"), None);
        // Only root can give a file away.
        let given_away = std::os::unix::fs::chown(mailbox.path("own", REQUEST), Some(12345), None).is_ok();
        assert_eq!(mailbox.request("own").is_none(), given_away);
    }
}
