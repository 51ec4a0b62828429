//! The replay runtime against what the real SDK was seen to do, as told by a tool written in C.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

use crate::machine::scene::Scene;
use crate::support::{Finished, Run, att_launch};

struct Witness {
    scene: Scene,
    library: PathBuf,
}

impl Witness {
    fn new() -> Self {
        let scene = Scene::new();
        Self { library: scene.compile("machine/witness.c", &["-shared"]), scene }
    }

    /// A replay in which no variable names the witness yet.
    fn replay(&self, flags: &[&str]) -> Command {
        let mut command = att_launch(&self.scene.replay(flags)[1..]);
        command.current_dir(self.scene.path(""));
        command
    }

    fn commits(&self, deed: &str, flags: &[&str]) -> Finished {
        self.replay(flags)
            .arg("--launches=1")
            .env("ROCP_TOOL_LIBRARIES", &self.library)
            .env("WITNESS", deed)
            .finish()
    }
}

const ONE_LAUNCH: &str = "\
configure 0
initialize -1
record 10.1.1 on main ELF
record 10.2.1 on main
record 10.3.1 on main
record 12.1.1 on main
dispatch 1 of kernel 1 on main
record 12.1.2 on main
record 12.2.0 on other
engine 0, recording, flags 1, cookie, on other
engine 2, header, flags 1, cookie, on other
record 10.1.2 on main freed
record 10.2.2 on main
record 10.3.2 on main
finalize 16
";

#[test]
fn events_come_in_the_sdks_order_and_on_its_threads_in_every_callback_form() {
    let witness = Witness::new();
    for form in ["a", "b", "b7", "c64", "c96"] {
        assert_eq!(witness.commits(form, &["--callback-form", form]).stdout, ONE_LAUNCH, "{form}");
    }
    assert_eq!(witness.scene.log("configured")[0].1["counters"][7], serde_json::json!(["SQ_INSTS_VALU", 15]));
}

#[test]
fn misuse_gets_the_sdks_status() {
    let witness = Witness::new();
    let statuses = "used handle 13\nunknown context 2\nstop stopped 2\nkind twice 15\nagents too large 18\n\
                    cu 16 19\ncu 257 0\nsimd 16 19\nmask 0 19\nbuffer small 19\nno detail 0\nboth modes 10\n";
    for (flags, expected) in
        [(&[][..], statuses), (&["--rocm-7-0"], &statuses.replace("detail 0", "detail 19"))]
    {
        let run = witness.commits("misuse", flags);
        assert!(run.stdout.contains(expected), "{}", run.stdout);
    }
}

#[test]
fn what_the_sdk_dies_of_is_fatal() {
    let witness = Witness::new();
    for (deed, signal, cause) in [
        ("cramped", libc::SIGABRT, "failed to create ATT packet"),
        ("nine-counters", libc::SIGABRT, "failed to create ATT packet"),
        ("early-context", libc::SIGABRT, "create_context inside"),
        ("stop-in-callback", libc::SIGABRT, "stop_context inside"),
        ("cpu", libc::SIGSEGV, "CPU agent"),
    ] {
        let run = witness.commits(deed, &[]);
        assert!(run.status.signal() == Some(signal) && run.stderr.contains(cause), "{deed}: {run:#?}");
        assert!(!run.stdout.contains("finalize"));
    }
    let mut hidden = witness.replay(&["--gpus=2"]);
    hidden.env("ROCP_TOOL_LIBRARIES", &witness.library).env("ROCR_VISIBLE_DEVICES", "1");
    assert!(!hidden.succeeds().stdout.contains("dispatch"));
    assert_eq!(hidden.env("WITNESS", "device").finish().status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn what_the_sdk_drops_in_silence_never_arrives() {
    let witness = Witness::new();
    for deed in ["no-engine", "device"] {
        let run = witness.commits(deed, &[]);
        assert!(run.stdout.contains("finalize") && !run.stdout.contains("engine"), "{deed}: {run:#?}");
    }
    assert_eq!(witness.commits("opt-out", &[]).stdout, "configure 0\n");
}

#[test]
fn tools_are_found_as_the_sdk_finds_them() {
    let witness = Witness::new();
    let twin = witness.scene.path("twin.so");
    std::fs::copy(&witness.library, &twin).unwrap();
    let (a, b) = (witness.library.display().to_string(), twin.display().to_string());
    let found = |variables: &[(&str, &str)]| {
        let run =
            witness.replay(&["--launches=0"]).env("WITNESS", "opt-out").envs(variables.to_vec()).succeeds();
        run.stdout.lines().count()
    };
    let listed = |list: &str| found(&[("ROCP_TOOL_LIBRARIES", list)]);
    let lists = [format!("{a}:{b}"), format!("{a}:{b}:"), format!(":{a}"), format!("{a}:{a}:")];
    assert_eq!(lists.map(|list| listed(&list)), [1, 2, 0, 1]);
    assert_eq!(found(&[("LD_PRELOAD", &a)]), 1);
    assert_eq!([&a, &b].map(|other| found(&[("LD_PRELOAD", &a), ("ROCP_TOOL_LIBRARIES", other)])), [1, 2]);
    for switch in ["ROCPROFILER_REGISTER_ENABLED", "ROCPROFILER_REGISTER_FORCE_LOAD"] {
        assert_eq!(found(&[("ROCP_TOOL_LIBRARIES", &a), (switch, "0")]), 0);
    }
    let missing = witness.replay(&[]).env("ROCP_TOOL_LIBRARIES", "/no/such.so").finish();
    assert!(missing.status.signal() == Some(libc::SIGABRT) && missing.stderr.contains("error dlopening"));
    assert!(witness.commits("", &["--dormant-tool"]).stdout.starts_with("configure 1\n"));
}

#[test]
fn roctx_calls_are_reported_around_their_rounds() {
    let run = Witness::new().commits("", &["--range=a=1", "--pause=1"]);
    let records =
        run.stdout.lines().filter_map(|line| line.strip_prefix("record ")?.strip_suffix(" on main"));
    let seen: Vec<_> = records.filter(|record| !record.starts_with("10.")).collect();
    assert_eq!(
        seen,
        ["7.1.1", "7.1.2", "8.0.1", "8.0.2", "12.1.1", "12.1.2", "8.1.1", "8.1.2", "7.2.1", "7.2.2"]
    );
}

#[test]
fn an_attached_tool_sees_only_its_rounds() {
    let witness = Witness::new();
    let mut command = witness.replay(&["--attach-during=3", "--attach-during=6-7"]);
    command.args(["--attach-env=ROCP_SENT=this", "--attach-env=UNSENT=that"]);
    command.args([OsString::from("--attach"), witness.library.clone().into()]);
    assert!(command.exits(1).stderr.contains("ROCP_TOOL_ATTACH=1"));

    let stdout = command.env("ROCP_TOOL_ATTACH", "1").succeeds().stdout;
    assert!(stdout.starts_with("configure 0\ninitialize -1\nrecord 10.1.1 on other ELF\n"), "{stdout}");
    let events: Vec<_> =
        stdout.lines().filter(|line| line.contains("tach") || line.contains("dispatch")).collect();
    let (attach, detach) = ("attach with this and nothing on other", "detach 2");
    let [first, second, third] = [1, 2, 3].map(|id| format!("dispatch {id} of kernel 1 on main"));
    assert_eq!(events, [attach, &first, detach, attach, &second, &third, detach]);
}
