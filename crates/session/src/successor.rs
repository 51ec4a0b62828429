//! The recorder of a forked child or of a later attach, which takes over from an earlier one.

use att_capture::options::{Options, keys};
use att_model::{Error, Result};

use crate::host;
use crate::process_folder::Folder;
use crate::recorder::{RECORDER, Recorder};

impl Recorder {
    /// As [`Self::current`], but a forked child gets a folder of its own.
    pub fn current_or_forked() -> Option<&'static Self> {
        let made = RECORDER.get_or_make(|parent| {
            let parent =
                parent.expect("callbacks start after the first recorder").as_ref().map_err(Error::clone)?;
            let child = parent.successor(parent.options.clone(), parent.idle).inspect_err(host::say)?;
            child.gate.inherit(&parent.gate);
            Ok(child)
        });
        made.as_ref().ok().inspect(|recorder| recorder.start_timers())
    }

    /// A recorder with a new folder, for a forked child or a later attach.
    pub fn successor(&self, mut options: Options, idle: bool) -> Result<Self> {
        if options.output.is_none() {
            options.output = self.store.folder.parent().map(keys::escape);
        }
        let successor = Self::new(self.tool, Folder::create(&options, &self.tool.sdk_copy)?, options, idle)?;
        successor.inherit_code(self);
        Ok(successor)
    }
}
