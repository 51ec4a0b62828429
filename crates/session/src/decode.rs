//! Turns this process's traces into bundles: through a launcher where one is known, which keeps a
//! second LLVM out of the application, or else in the process.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Mutex, mpsc};

use att_bundle::names::BundleName;
use att_capture::layout;
use att_capture::options::{DecodeMode, Options};
use att_decode::{DecodeOptions, Existing, Isolation, RawCapture};
use att_model::{Code, Error, IoContext, Result, lock};
use serde::Deserialize;

use crate::host::{self, PerProcess};
use crate::launcher::{self, LAUNCHER};
use crate::ledger::{RequestId, Trace};
use crate::recorder::Recorder;

/// Has the results written, and decodes what is left, when the application exits or the tool is detached.
pub(crate) fn at_end(recorder: &Recorder) {
    crate::results::at_end(recorder);
    let (store, options) = (&recorder.store, &recorder.options);
    let traced =
        recorder.ledger.with_finished(|traces| traces.iter().any(|trace| trace.folder == store.folder));
    crate::kept_text::at_end(recorder, traced);
    if !traced && recorder.has_launched() && !recorder.idle && options.wants_thread_trace() {
        store.note(&format!("no launch was traced; `{LAUNCHER} kernels -- APP` lists those to choose from"));
    }
    if !traced || options.decode == DecodeMode::Off {
        return;
    }
    match decode(recorder, None) {
        Err(problem) => store.note(&format!("{problem}; the raw traces are in {}", store.folder.display())),
        // Whoever did not name the folder cannot know it.
        Ok(()) if options.output.is_none() && !recorder.idle => {
            store.note(&format!("the traces are in {}", layout::bundle_folder(&store.folder).display()));
        }
        Ok(()) => {}
    }
}

/// Decodes the finished traces of one request, or all, that have no bundle yet, and notes their paths.
pub(crate) fn decode(recorder: &Recorder, request: Option<RequestId>) -> Result<()> {
    static ONE_AT_A_TIME: PerProcess<Mutex<()>> = PerProcess::new();
    let _turn = lock(ONE_AT_A_TIME.get_or_make(|_| Mutex::default()));
    let folder = &recorder.store.folder;
    let due = |trace: &Trace| {
        let asked = request.is_none() || trace.request == request;
        asked && trace.folder == *folder && !trace.files.is_empty() && trace.bundle.is_none()
    };
    let still_due = || {
        recorder.ledger.with_finished(|traces| {
            traces.iter().filter(|trace| due(trace)).map(|trace| trace.dispatch_id).collect::<Vec<_>>()
        })
    };
    // `att-launch trigger` writes bundles too.
    note_bundles(recorder);
    let dispatch_ids = still_due();
    if dispatch_ids.is_empty() {
        return Ok(());
    }
    recorder.backlog.flush(&recorder.store);
    let job = Job { folder, output: layout::bundle_folder(folder), dispatch_ids, options: &recorder.options };
    let outcome = job.run();
    note_bundles(recorder);
    outcome
}

/// Looks for each trace's bundle in the two places where it may be.
fn note_bundles(recorder: &Recorder) {
    let undecoded = |trace: &Trace| trace.bundle.is_none().then(|| trace.clone());
    let traces: Vec<_> = recorder.ledger.with_finished(|traces| traces.iter().map(undecoded).collect());
    for (position, trace) in
        traces.iter().enumerate().filter_map(|(position, trace)| Some((position, trace.as_ref()?)))
    {
        let name = BundleName { agent: trace.agent, dispatch: trace.dispatch_id };
        let places = [trace.folder.as_path(), layout::bundle_folder(&trace.folder)];
        if let Some(place) = places.into_iter().find(|place| place.join(name.folder()).is_dir()) {
            recorder.ledger.with_finished(|traces| {
                traces[position].bundle = Some(place.join(name.folder()));
                traces[position].stats_csv = Some(place.join(name.stats_csv()));
            });
        }
    }
}

struct Job<'a> {
    folder: &'a Path,
    output: &'a Path,
    dispatch_ids: Vec<u64>,
    options: &'a Options,
}

impl Job<'_> {
    fn run(&self) -> Result<()> {
        let launcher = launcher::find(self.options);
        tracing::info!(?launcher, output = %self.output.display(), "decoding");
        launcher.map_or_else(|| self.run_here(), |launcher| self.run_child(&launcher))
    }

    fn run_here(&self) -> Result<()> {
        let options = DecodeOptions {
            decoder: self.options.decoder,
            decoder_dirs: self.options.decoder_dir.clone(),
            isolation: Isolation::InProcess,
            dispatch_ids: self.dispatch_ids.clone(),
            existing: Existing::Keep,
            ..DecodeOptions::default()
        };
        let (folder, output) = (self.folder.to_owned(), self.output.to_owned());
        let (sender, outcome) = mpsc::sync_channel(1);
        // At exit the calling thread has lost its thread-local storage, and may have little stack.
        host::spawn("att-decode", move || {
            let decoded = RawCapture::find(&folder)
                .and_then(|raw| att_decode::decode(&raw.taken_here(), Some(&output), &options));
            let _ = sender.send(decoded.map(drop));
        })?;
        outcome.recv().unwrap_or_else(|_| Err(Code::Internal.error("decoding failed on a bug in att-launch")))
    }

    fn run_child(&self, launcher: &Path) -> Result<()> {
        #[derive(Deserialize)]
        struct Answer {
            error: Option<Error>,
        }
        let ids: Vec<_> = self.dispatch_ids.iter().map(u64::to_string).collect();
        let mut command = launcher::command(launcher);
        command.arg("decode").arg(self.folder).arg("--output").arg(self.output);
        command.args([
            "--json",
            "--keep-existing",
            "--dispatch-id",
            &ids.join(","),
            "--decoder",
            &self.options.decoder.to_string(),
        ]);
        for folder in &self.options.decoder_dir {
            command.arg("--decoder-dir").arg(folder);
        }
        // A variable, since the launcher on `PATH` may be too old to know a flag.
        command.env(att_decode::TAKEN_HERE_VARIABLE, "true");
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().at("run", launcher)?;
        let mut text = Vec::new();
        child.stdout.take().map(|mut pipe| pipe.read_to_end(&mut text));
        // The status may be gone: the application can ignore SIGCHLD, or reap the child itself.
        let _ = child.wait();
        let answer: Answer = serde_json::from_slice(&text).map_err(|_| {
            Code::LauncherFailed
                .error(format!("{} ended without a result", launcher.display()))
                .hint(format!("run `{LAUNCHER} decode` on the capture to see why"))
        })?;
        answer.error.map_or(Ok(()), Err)
    }
}
