//! Keeps the text of the instructions where neither a decode nor the writing of results does.

use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use att_capture::options::DecodeMode;

use crate::recorder::Recorder;
use crate::{host, launcher};

/// Whoever turns decoding off wants a quick exit. After this, the child goes on by itself.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// The capture is whole without the text, so a failure is left for `decode` or `package` to mend.
pub(crate) fn at_end(recorder: &Recorder, traced: bool) {
    let (folder, options) = (&recorder.store.folder, &recorder.options);
    let sampled = options.sampling().is_some() && recorder.has_launched();
    // A launcher that runs the application does it afterwards.
    if options.run_id.is_some() || !(traced || sampled) {
        return;
    }
    match (options.decode, launcher::find(options)) {
        (DecodeMode::Off, Some(launcher)) => keep_in_child(&launcher, folder),
        (DecodeMode::Auto | DecodeMode::InProcess, None) if sampled => keep_here(folder),
        _ => {}
    }
}

fn keep_in_child(launcher: &Path, folder: &Path) {
    let mut command = launcher::command(launcher);
    command.arg("keep-text").arg(folder).stdout(Stdio::null()).stderr(Stdio::null());
    let Ok(mut child) = command.spawn() else { return };
    host::poll_until(LONGEST_WAIT, || !matches!(child.try_wait(), Ok(None)));
}

fn keep_here(folder: &Path) {
    let (folder, (sender, outcome)) = (folder.to_owned(), mpsc::sync_channel(1));
    // At exit the calling thread has lost its thread-local storage, and may have little stack.
    if host::spawn("att-text", move || _ = sender.send(att_decode::keep_text(&folder))).is_ok() {
        let outcome = outcome.recv();
        tracing::debug!(?outcome, "keeping the text");
    }
}
