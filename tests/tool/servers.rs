//! Applications that do not end: triggers, and attaching.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use att_capture::layout::process_folders;
use att_capture::layout::triggers::Mailbox;

use crate::support::{BINARY, Run, att_launch};
use crate::tool::stage::{LIBRARY, Stage, bundles, said, traced};

/// Killed when the test ends, however it does.
struct Server(Child);

impl Server {
    fn start(stage: &Stage, command: &mut Command) -> Self {
        let server = Self(command.stderr(Stdio::null()).spawn().unwrap());
        let listens = || {
            process_folders(&stage.root())
                .unwrap_or_default()
                .iter()
                .any(|folder| Mailbox::find(folder).is_some())
        };
        let started = Instant::now();
        while !listens() {
            assert!(started.elapsed() < Duration::from_secs(60), "the server never listened");
            std::thread::sleep(Duration::from_millis(20));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn trigger(stage: &Stage, flags: &[&str]) -> Command {
    let mut command = att_launch(["trigger", "--json"]);
    command.arg(stage.root()).args(flags);
    command
}

#[test]
fn a_trigger_gives_a_bundle_while_the_application_runs_on() {
    let stage = Stage::new();
    let mut server =
        Server::start(&stage, &mut stage.injected(&[("on_trigger", "1")], "--forever --kernel scale"));

    let missed = trigger(&stage, &["--kernel-regex", "absent", "--timeout", "2"]).exits(1).json();
    assert_eq!(missed["error"]["code"], "trigger_timeout");
    assert!(missed["error"]["hint"].as_str().unwrap().contains("synthetic_gemm"), "{missed}");
    assert_eq!(trigger(&stage, &["--kernel-regex", "("]).finish().json()["error"]["code"], "invalid_option");
    assert_eq!(traced(&stage.journal()), []);

    let first =
        &trigger(&stage, &["--kernel-regex", "scale", "--label", "now"]).succeeds().json()["dispatches"][0];
    assert_eq!([&first["kernel"], &first["label"]], ["scale", "now"]);
    assert_eq!(bundles(&stage.root()), [std::path::Path::new(first["folder"].as_str().unwrap())]);
    trigger(&stage, &["--count", "2"]).succeeds();
    assert_eq!((bundles(&stage.root()).len(), server.0.try_wait().unwrap()), (3, None));

    drop(server);
    assert_eq!(trigger(&stage, &[]).exits(1).json()["error"]["code"], "not_listening");
}

#[test]
fn only_the_owner_can_trigger() {
    let stage = Stage::new();
    let _server = Server::start(&stage, &mut stage.injected(&[("on_trigger", "1")], "--forever"));
    let mailbox = process_folders(&stage.root()).unwrap()[0].join(att_capture::layout::TRIGGERS);
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&mailbox.metadata().unwrap()) & 0o777, 0o700);
    // Only root can make the folder another's.
    if std::os::unix::fs::chown(&mailbox, Some(12345), None).is_ok() {
        assert_eq!(trigger(&stage, &[]).exits(1).json()["error"]["code"], "permission_denied");
    }
}

fn attached(stage: &Stage, flags: &str) -> Command {
    let mut command = stage.replay(&format!("--attach-env ROCP_ATT_OUTPUT=root {flags}"));
    command.arg("--attach").arg(&*LIBRARY).arg(format!("--attach-env=ROCP_ATT_LAUNCHER={BINARY}"));
    command.env("ROCP_TOOL_ATTACH", "1");
    command
}

#[test]
fn each_attach_is_a_capture_that_is_decoded_at_its_detach() {
    let stage = Stage::new();
    let flags = "--attach-env ROCP_ATT_DISPATCH=1 --attach-during 2-3 --attach-during 6-7 --crash exit-now";
    assert_eq!(said(&attached(&stage, flags).finish()), [""; 0]);
    let journals = stage.journals();
    assert_eq!(journals.iter().map(traced).collect::<Vec<_>>(), [[(1, 1)], [(1, 3)]]);
    assert!(journals.iter().all(|journal| journal.header.attached && journal.process.launches.len() == 2));
    let second = &process_folders(&stage.root()).unwrap()[1];
    assert_eq!((bundles(&stage.root()).len(), bundles(second).len()), (1, 1));
}

#[test]
fn a_later_attach_keeps_the_applications_own_variables_but_not_those_of_the_attach_before() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/two_attaches.c", &[]);
    let mut command = stage.replay("--");
    command.arg(program).arg(&*LIBRARY).env("ROCP_TOOL_ATTACH", "1");
    command
        .envs([("ROCP_ATT_OUTPUT", "root"), ("ROCP_ATT_DECODE", "off"), ("ROCP_ATT_NAME", "own")])
        .succeeds();
    let journals = stage.journals();
    assert_eq!(journals.iter().map(traced).collect::<Vec<_>>(), [[(3, 3)], [(1, 4)]]);
    assert_eq!(journals[1].header.prefix, "own");
}
