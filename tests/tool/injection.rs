//! `ROCP_TOOL_LIBRARIES` and `LD_PRELOAD`, with no launcher around the application.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use att_capture::layout::process_folders;
use att_testkit::entries;

use crate::support::{BINARY, Run, att_launch, isolate};
use crate::tool::stage::{LIBRARY, Stage, bundles, record, said, traced};

#[test]
fn either_variable_or_both_give_one_capture() {
    let stage = Stage::new();
    let copy = stage.path("libatt_launch.so");
    fs::copy(&*LIBRARY, &copy).unwrap();
    for (named, preloaded) in [(false, &*LIBRARY), (true, &*LIBRARY), (true, &copy)] {
        let _ = fs::remove_dir_all(stage.root());
        let mut command = stage.injected(&[], "--dormant-tool");
        if !named {
            command.env_remove("ROCP_TOOL_LIBRARIES");
        }
        assert_eq!(said(&command.env("LD_PRELOAD", preloaded).succeeds()), [""; 0]);
        assert_eq!(traced(&stage.journal()), [(1, 1)]);
    }
}

#[test]
fn with_nothing_else_set_it_decodes_in_the_process_and_says_where() {
    let stage = Stage::new();
    let run = stage.replay("--exit 3").env("ROCP_TOOL_LIBRARIES", &*LIBRARY).exits(3);
    let [line] = said(&run)[..] else { panic!("{run:?}") };
    assert_eq!(bundles(line.strip_prefix("the traces are in ").unwrap().as_ref()).len(), 1);
    assert_eq!(run.stdout, "");
}

#[test]
fn a_launcher_decodes_wherever_one_is_known() {
    let stage = Stage::new();
    let launcher = stage.spying_launcher("bin");
    let beside = stage.path("lib/libatt_launch.so");
    fs::create_dir(stage.path("lib")).and_then(|()| fs::copy(&*LIBRARY, &beside)).unwrap();
    for (decode, variable, value, asked) in [
        ("auto", "ROCP_ATT_LAUNCHER", &launcher, true),
        ("auto", "ROCP_TOOL_LIBRARIES", &beside, true),
        ("auto", "PATH", &stage.path("bin"), true),
        ("in-process", "ROCP_ATT_LAUNCHER", &launcher, false),
    ] {
        let _ = (fs::remove_dir_all(stage.root()), fs::remove_file(stage.path("launched")));
        let run = stage.injected(&[("decode", decode)], "").env(variable, value).succeeds();
        let launched = fs::read_to_string(stage.path("launched")).unwrap_or_default();
        assert_eq!((launched.starts_with("decode "), bundles(&stage.root()).len()), (asked, 1), "{variable}");
        assert_eq!((said(&run), run.stdout.as_str()), (vec![], ""));
    }
}

#[test]
fn a_failed_decode_leaves_the_status_alone_and_decode_finishes_the_job() {
    let stage = Stage::new();
    let run = stage.injected(&[("decode", "auto"), ("launcher", "/bin/false")], "").succeeds();
    assert!(matches!(said(&run)[..], [line] if line.contains("the raw traces are in")), "{run:?}");
    att_launch(["decode"]).arg(stage.root()).succeeds();
    assert_eq!(bundles(&stage.root()).len(), 1);
}

#[test]
fn forks_that_share_every_id_keep_their_bundles_apart() {
    let stage = Stage::new();
    stage
        .injected(&[("decode", "auto"), ("launcher", BINARY)], "--forks 1 --fork-when initialized")
        .succeeds();
    let places = process_folders(&stage.root()).unwrap().into_iter().chain([stage.root()]);
    assert_eq!((stage.journals().len(), places.map(|place| bundles(&place).len()).sum::<usize>()), (2, 2));
}

#[test]
fn a_process_without_a_gpu_notices_nothing() {
    let stage = Stage::new();
    let mut command = Command::new("sh");
    isolate(&mut command).args(["-c", "ls /proc/$$/task | wc -l"]).current_dir(stage.path(""));
    let run = command
        .env("LD_PRELOAD", &*LIBRARY)
        .env("ROCP_ATT_TARGET_CU", "bad")
        .env("ROCP_ATT_LOG", "trace")
        .succeeds();
    assert_eq!((run.stdout.trim(), run.stderr.as_str(), entries(&stage.path("")).len()), ("1", "", 1));
}

#[test]
fn the_library_exports_what_its_header_declares_and_no_more() {
    let symbols = Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(&*LIBRARY).succeeds().stdout;
    let header = include_str!("../../include/att_launch.h");
    let declarations =
        header.lines().filter(|line| line.starts_with(char::is_alphabetic) && !line.starts_with("typedef"));
    let declared = declarations.filter_map(|line| line.split_once('(')?.0.rsplit(' ').next());
    let mut expected: Vec<_> =
        declared.chain(["rocprofiler_configure", "rocprofiler_configure_attach"]).collect();
    let mut exported: Vec<_> = symbols.lines().collect();
    expected.sort_unstable();
    exported.sort_unstable();
    assert_eq!(exported, expected);
}

#[test]
fn a_bad_variable_gives_one_line_and_an_untraced_run() {
    for (key, value, words) in [
        ("target_cu", "257", "ROCP_ATT_TARGET_CU"),
        ("kernel_regex", "gemm(", "regular expression"),
        ("dispach", "2", "did you mean ROCP_ATT_DISPATCH?"),
        ("output", "/dev/null/root", "/dev/null/root"),
    ] {
        let stage = Stage::new();
        let run = stage.injected(&[(key, value)], "--exit 5").exits(5);
        assert!(
            matches!(said(&run)[..], [line] if line.contains(words) && line.ends_with("runs untraced")),
            "{run:?}"
        );
        assert!(!stage.root().exists() && stage.configured().is_empty());
    }
}

#[test]
fn an_empty_capture_says_so_and_the_log_is_off_unless_asked_for() {
    let (_, run) = record(&[("kernel_regex", "absent")], "");
    assert!(matches!(said(&run)[..], [line] if line.contains("no launch was traced")), "{run:?}");
    assert!(!record(&[], "").1.stderr.contains("att_session"));
    assert!(record(&[("log", "debug")], "").1.stderr.contains("trace delivered"));
}

#[test]
fn under_the_launcher_the_tool_leaves_the_talking_to_it() {
    let stage = Stage::new();
    let mut command =
        att_launch(["--kernel-regex", "absent", "--output", "root", "--", BINARY, "replay", "capture"]);
    assert_eq!(said(&command.current_dir(stage.path("")).exits(1)), [""; 0]);
}

#[test]
fn a_limit_on_file_size_does_not_kill_the_application() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/small_files.c", &[]);
    let run = stage.injected(&[], "--").arg(program).succeeds();
    assert!(matches!(said(&run)[..], [line] if line.contains("ulimit -f")), "{run:?}");
}

#[test]
fn a_shell_takes_what_env_prints_and_other_tools_keep_working() {
    let stage = Stage::new();
    let other = stage.compile("tests/tool/programs/bystander.c", &["-shared", "-fPIC"]);
    let root = OsStr::from_bytes(b"it's $(a) \"b\":\n\xFF");
    let script = r#"eval "$("$0" env --dispatch 3 --output "$1")" && here=$PWD && cd / && "$0" replay "$here/capture""#;
    let mut shell = Command::new("sh");
    isolate(&mut shell).args(["-c", script, BINARY]).arg(root).current_dir(stage.path(""));
    assert_eq!(shell.env("ROCP_TOOL_LIBRARIES", other).succeeds().stdout, "the bystander was asked\n");
    let [bundle] = &bundles(&stage.path(root))[..] else { panic!() };
    assert!(bundle.as_os_str().as_bytes().ends_with(b"_dispatch_3"));
}

#[test]
fn env_gives_a_harness_json_and_refuses_bad_options() {
    let mut command = att_launch(["env", "--json", "--att-target-cu", "1", "--buffer-size", "0x1000000"]);
    let answer = command.env("ROCP_ATT_TARGET_CU", "5").succeeds().json();
    assert_eq!(answer["variables"]["ROCP_ATT_BUFFER_SIZE"], "16M");
    assert_eq!(answer["variables"]["ROCP_TOOL_LIBRARIES"], answer["library"]);
    assert_eq!(
        answer["variables"]["ROCP_ATT_LAUNCHER"].as_str().map(Into::into),
        fs::canonicalize(BINARY).ok()
    );
    assert_eq!(answer["unset"], serde_json::json!(["ROCP_ATT_TARGET_CU"]));
    let refused = att_launch(["env", "--target-cu", "16"]).finish();
    assert!(!refused.status.success() && refused.stdout.is_empty());
}
