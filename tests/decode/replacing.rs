//! Decoding where a bundle lies already: nothing is lost, and a failed read leaves nothing.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use att_testkit::TempDir;

use crate::decode::{CODE_OBJECT, UI, decode, demo, files, three_traces, trace_name};
use crate::support::Run;

fn decoded(raw: TempDir) -> TempDir {
    decode(raw.path()).succeeds();
    raw
}

/// The bundles' files, with their bytes.
fn bundles(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = files(root).into_iter().filter(|(name, _)| name.contains("_agent_"));
    files.map(|(name, path)| (name, fs::read(path).unwrap())).collect()
}

/// Writes as a person would: some time after the decode.
fn edit(path: &Path, text: &str) {
    fs::write(path, text).unwrap();
    File::open(path).unwrap().set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
}

#[test]
fn a_bundle_is_never_replaced_by_one_with_less() {
    let remove = |name: String| move |root: &Path| fs::remove_file(root.join(&name)).unwrap();
    let cut = |root: &Path| {
        File::options().write(true).open(root.join(trace_name(1, 1))).unwrap().set_len(4008).unwrap()
    };
    type Harm<'a> = &'a dyn Fn(&Path);
    let cases: [(Harm<'_>, &[&str]); 5] = [
        (&remove(trace_name(1, 1)), &[]),
        (&remove(CODE_OBJECT.into()), &[]),
        (&cut, &[]),
        (&|_| (), &["--stats-only"]),
        (&|_| (), &["--waves", "sm0"]),
    ];
    for (harm, flags) in cases {
        let raw = decoded(three_traces());
        let before = bundles(raw.path());
        harm(raw.path());
        let result =
            decode(raw.path()).args(["--force", "--json", "--dispatch-id", "1"]).args(flags).exits(1).json();
        assert_eq!(result["error"]["code"], "bundle_has_more", "{flags:?}");
        assert!(bundles(raw.path()) == before, "{flags:?}");
    }
}

#[test]
fn what_only_the_journal_knew_is_not_lost_with_it() {
    let raw = decoded(demo());
    fs::remove_file(raw.path().join("journal.jsonl")).unwrap();
    assert!(decode(raw.path()).arg("--force").exits(1).stderr.contains("whose journal is gone"));
}

#[test]
fn force_destroys_only_our_own_unchanged_files() {
    let raw = decoded(demo());
    let (ui, pristine) = (raw.path().join(UI), bundles(raw.path()));
    fs::create_dir(ui.join("plots")).unwrap();
    let stats = format!("stats_{UI}.csv");
    let edited =
        ["NOTES.md", "plots/a.svg", "code.json", "source_0_synthetic_gemm.hip", &format!("../{stats}")];
    edited.iter().for_each(|name| edit(&ui.join(name), "mine"));
    let stderr = decode(raw.path()).arg("--force").succeeds().stderr;
    assert!(
        stderr.contains("2 files that att-launch did not write") && stderr.contains("was kept"),
        "{stderr}"
    );

    let mut expected = pristine;
    let kept = ["NOTES.md", "plots/a.svg", "code.json.replaced", "source_0_synthetic_gemm.hip.replaced"];
    expected.extend(
        kept.map(|name| format!("{UI}/{name}"))
            .into_iter()
            .chain([stats])
            .map(|name| (name, b"mine".to_vec())),
    );
    assert_eq!(bundles(raw.path()).keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    assert!(bundles(raw.path()) == expected);
}

#[test]
fn a_bundle_of_ours_gives_way_to_a_fuller_one_without_a_trace_of_it() {
    let (raw, whole) = (three_traces(), decoded(three_traces()));
    let (trace, hidden) = (raw.path().join(trace_name(1, 1)), raw.path().join(".away"));
    fs::rename(&trace, &hidden).unwrap();
    decode(raw.path()).succeeds();
    fs::rename(&hidden, &trace).unwrap();
    assert_eq!(decode(raw.path()).arg("--force").succeeds().stderr, "");
    assert!(bundles(raw.path()) == bundles(whole.path()));
}

#[test]
fn what_differs_in_a_bundle_of_rocprofv3s_is_set_aside() {
    let raw = three_traces();
    decode(raw.path()).args(["--dispatch-id", "2"]).succeeds();
    fs::remove_file(raw.path().join("att_info_agent_1_dispatch_2.json")).unwrap();
    let theirs = ["ui_output_agent_1_dispatch_2/wstates2.json", "stats_ui_output_agent_1_dispatch_2.csv"];
    theirs.iter().for_each(|name| fs::write(raw.path().join(name), "theirs").unwrap());
    decode(raw.path()).arg("--force").succeeds();
    let aside: Vec<_> =
        bundles(raw.path()).into_iter().filter(|(name, _)| name.ends_with(".replaced")).collect();
    assert_eq!(aside, [theirs[1], theirs[0]].map(|name| (format!("{name}.replaced"), b"theirs".to_vec())));
    crate::support::att_launch(["validate"]).arg(raw.path()).succeeds();
}

#[test]
fn an_edited_table_outlives_its_folder() {
    let raw = decoded(demo());
    let stats = raw.path().join(format!("stats_{UI}.csv"));
    fs::remove_dir_all(raw.path().join(UI)).unwrap();
    fs::write(&stats, "mine").unwrap();
    assert_eq!(decode(raw.path()).arg("--json").succeeds().json()["warnings"][0]["code"], "file_kept");
    assert!(raw.path().join(UI).is_dir() && fs::read(stats).unwrap() == b"mine");
}

#[test]
fn a_failed_read_publishes_nothing_and_the_next_attempt_works() {
    // Zeros that take no disk space, but more address space than the limit gives.
    for name in [trace_name(0, 1), CODE_OBJECT.into()] {
        let raw = demo();
        let file = File::options().write(true).open(raw.path().join(&name)).unwrap();
        let size = file.metadata().unwrap().len();
        file.set_len(8 << 30).unwrap();
        let mut limited = std::process::Command::new("sh");
        crate::support::isolate(&mut limited).args(["-c", "ulimit -v 4000000; exec \"$@\"", "sh"]);
        limited.args([crate::support::BINARY, "decode", "--decoder=builtin", "--json"]).arg(raw.path());
        assert_eq!(limited.exits(1).json()["error"]["code"], "file_unreadable", "{name}");
        assert!(bundles(raw.path()).is_empty(), "{name}");
        file.set_len(size).unwrap();
        decode(raw.path()).succeeds();
    }
}

#[test]
fn what_a_failed_decode_saved_does_not_block_the_next() {
    let (raw, whole) = (demo(), decoded(demo()));
    let (object, hidden) = (raw.path().join(CODE_OBJECT), raw.path().join(".away"));
    fs::rename(&object, &hidden).unwrap();
    decode(raw.path()).exits(1);
    fs::rename(&hidden, &object).unwrap();
    decode(raw.path()).succeeds();
    assert!(bundles(raw.path()) == bundles(whole.path()));
}
