//! Has a launcher write this process's result files, since the tool library links no writer of formats.

use att_capture::options::DecodeMode;
use att_model::shell_quoted;

use crate::launcher::{self, LAUNCHER};
use crate::recorder::Recorder;

/// To be called once the records and the journal are whole.
pub(crate) fn at_end(recorder: &Recorder) {
    let (store, options) = (&recorder.store, &recorder.options);
    let is_wanted =
        options.wants_other_service() || options.wants_summary() || !options.output_format.is_empty();
    if !is_wanted || options.decode == DecodeMode::Off {
        return;
    }
    // It tells the user itself of the summary, and of whatever goes wrong.
    let started = launcher::find(options).and_then(|program| {
        launcher::command(&program)
            .arg("write-results")
            .arg(&store.folder)
            .envs(options.to_env())
            .spawn()
            .ok()
    });
    let Some(mut child) = started else {
        let export =
            shell_quoted(&[LAUNCHER, "export", &store.folder.to_string_lossy(), "--output", "results.db"]);
        return store
            .note(&format!("the records are saved, but only a launcher writes result files: {export}"));
    };
    // The status may be gone: the application can ignore SIGCHLD, or reap the child itself.
    let _ = child.wait();
    if options.output.is_none() {
        store.note(&format!("the results are in {}", store.folder.display()));
    }
}
