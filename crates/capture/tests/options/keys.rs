use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use att_capture::options::Rank;
use att_capture::options::keys::{Process, escape};

use crate::options;

fn process() -> Process {
    Process {
        hostname: "node".into(),
        pid: 42,
        rank: Some(Rank { rank: 3, size: 8 }),
        command: ["./bin/app", "-n", "../in/x"].map(Into::into).into(),
        // Noon on 15 June 2026, which is in that month in every time zone.
        started: UNIX_EPOCH + Duration::from_secs(1_781_524_800),
    }
}

#[test]
fn keys_expand_as_in_rocprofv3() {
    for (pattern, expanded) in [
        ("%hostname%/%pid%", "node/42"),
        ("{rank}of{size}-{nid}", "3of8-3"),
        ("%h_%p.%r", "node_42.3"),
        ("%h%p", "node42"),
        ("%tag% %argv% %args% %argt%", "app bin_app_-n_in_x -n_in_x app-n_in_x"),
        ("%arg2%-%arg3%-end", "in_x-end"),
        ("%env{CARGO_PKG_NAME}%.$ENV{CARGO_PKG_NAME}.%q{NO_SUCH_VARIABLE}", "att-capture.att-capture."),
        ("%process% {unknown} 100% {", "%process% {unknown} 100% {"),
    ] {
        assert_eq!(process().expand(pattern.as_ref()), expanded, "{pattern}");
    }
    assert!(process().expand("%launch_date%".as_ref()).to_str().unwrap().starts_with("2026-06-1"));
}

#[test]
fn an_escaped_path_expands_to_itself() {
    for path in ["/a/%pid%/{rank}", "/%%p", "/$ENV{HOME}/%q{HOME}", "%", "/100%{x}"] {
        assert_eq!(process().expand(escape(Path::new(path)).as_os_str()), path);
    }
}

#[test]
fn a_prefix_stays_in_its_folder() {
    for (name, prefix) in
        [("", "42"), ("run_%rank%", "run_3"), ("%hostname%/%pid%", "node-42"), ("../../x", "x")]
    {
        assert_eq!(options(&[("name", name)]).prefix(&process()), prefix);
    }
}
