//! Nothing lost, nobody harmed: a small C program for each hazard, with the real tool library.
//!
//! In each, the application's output and status are what they are without the tool, and every trace
//! whose callback had returned decodes.

mod disk;
mod interruptions;
mod process;
mod records;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::machine::scene::{Scene, files_under, name_of};
use crate::support::{Finished, Run, att_launch, isolate};

/// How the tool gets into the application.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Way {
    Launcher,
    Injected,
}

const BOTH_WAYS: [Way; 2] = [Way::Launcher, Way::Injected];

/// A compiled program, and how to trace it.
struct Hazard {
    scene: Scene,
    program: Vec<OsString>,
    /// Capture options, as the launcher and `env` take them.
    options: Vec<&'static str>,
    replay_flags: &'static [&'static str],
}

impl Hazard {
    fn new(name: &str) -> Self {
        let scene = Scene::new();
        let program = vec![scene.compile(&format!("hazards/programs/{name}.c"), &[]).into()];
        Self { scene, program, options: vec!["--dispatch=1-2"], replay_flags: &[] }
    }

    fn argument(mut self, argument: impl Into<OsString>) -> Self {
        self.program.push(argument.into());
        self
    }

    fn options(self, options: &[&'static str]) -> Self {
        Self { options: options.to_vec(), ..self }
    }

    fn root(&self, way: Way) -> PathBuf {
        self.scene.path(format!("{way:?}"))
    }

    /// The application's command line, which starts a new log.
    fn application(&self) -> Vec<OsString> {
        let mut words = self.scene.replay(&[self.replay_flags, &["--"]].concat());
        words.extend(self.program.iter().cloned());
        words
    }

    fn alone(&self) -> Command {
        let words = self.application();
        let mut command = Command::new(&words[0]);
        isolate(&mut command).args(&words[1..]);
        command
    }

    fn traced(&self, way: Way, root: &Path) -> Command {
        if way == Way::Launcher {
            let mut command = att_launch(&self.options);
            command.arg("--output").arg(root).arg("--").args(self.application());
            return command;
        }
        // As the manual says to, in a shell that then becomes the application.
        let exports = att_launch(["env"]).args(&self.options).arg("--output").arg(root).output().unwrap();
        assert!(exports.status.success(), "{exports:?}");
        let script = self.scene.path("inject.sh");
        fs::write(&script, [&exports.stdout[..], b"exec \"$@\"\n"].concat()).unwrap();
        let mut command = Command::new("sh");
        isolate(&mut command).arg(script).args(self.application());
        command
    }

    /// Asserts that nobody is harmed and nothing lost in those ways, with at least that many traces.
    fn survives(&self, ways: &[Way], traces: usize) -> Finished {
        let alone = self.alone().finish();
        assert!(!alone.stdout.is_empty() && alone.stderr.is_empty(), "{alone:#?}");
        ways.iter().for_each(|&way| assert_unharmed(way, &self.loses_nothing(way, traces), &alone));
        alone
    }

    /// One traced run. What an injected tool could not decode, `decode` finishes.
    fn loses_nothing(&self, way: Way, traces: usize) -> Finished {
        let root = self.root(way);
        let traced = self.traced(way, &root).finish();
        if way == Way::Injected && bundles(&root).len() < raw_traces(&root).len() {
            assert!(
                !traced.status.success() || raw_traces(&root).len() > 1,
                "no bundle at exit: {traced:#?}"
            );
            att_launch(["decode"]).arg(&root).succeeds();
        }
        self.assert_nothing_lost(&root, traces);
        traced
    }

    /// Every delivery in the runtime's log is on disk, whole, and in a bundle with waves.
    fn assert_nothing_lost(&self, root: &Path, least: usize) {
        let files = files_under(root);
        let mut traces = BTreeSet::new();
        for (pid, delivery) in self.scene.log("delivered") {
            let (agent, engine, dispatch) =
                (&delivery["agent"], &delivery["shader_engine"], &delivery["dispatch_id"]);
            let name = format!("{pid}_{agent}_shader_engine_{engine}_{dispatch}.att");
            let raw =
                files.iter().find(|file| name_of(file) == name).unwrap_or_else(|| panic!("{name} is lost"));
            assert_eq!(fs::metadata(raw).unwrap().len(), delivery["bytes"], "{name}");
            let bundle = format!("ui_output_agent_{agent}_dispatch_{dispatch}");
            let places = [raw.with_file_name(&bundle), root.join(&bundle)];
            let is_wave = |file: &&PathBuf| name_of(file).starts_with(&format!("se{engine}_sm"));
            let decoded =
                files.iter().filter(is_wave).any(|file| places.iter().any(|place| file.starts_with(place)));
            assert!(decoded, "{name} has no waves in {bundle}");
            traces.insert((pid, bundle));
        }
        assert!(traces.len() >= least, "only {traces:?} were delivered");
    }
}

/// The launcher reports a signal as a shell does.
fn assert_unharmed(way: Way, traced: &Finished, alone: &Finished) {
    assert_eq!(traced.stdout, alone.stdout, "{way:?}: {}", traced.stderr);
    match (way, alone.status.signal()) {
        (Way::Launcher, Some(signal)) => {
            assert_eq!(traced.status.code(), Some(128 + signal), "{}", traced.stderr)
        }
        _ => assert_eq!(traced.status.code(), alone.status.code(), "{way:?}: {}", traced.stderr),
    }
    assert!(way == Way::Launcher || traced.status.signal() == alone.status.signal(), "{traced:?}");
}

/// The folders that look like finished bundles.
fn bundles(root: &Path) -> BTreeSet<PathBuf> {
    let folders = files_under(root).into_iter().filter_map(|file| Some(file.parent()?.to_owned()));
    let hidden = |folder: &Path| folder.to_string_lossy().contains(att_model::PARTIAL_PREFIX);
    folders.filter(|folder| name_of(folder).starts_with("ui_output_") && !hidden(folder)).collect()
}

/// The traces of shader engine 0.
fn raw_traces(root: &Path) -> Vec<PathBuf> {
    let is_trace = |name: &str| name.contains("_shader_engine_0_") && !name.starts_with('.');
    files_under(root).into_iter().filter(|file| is_trace(&name_of(file))).collect()
}
