//! Other people's readers. Each gives `None` if it is not installed.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use att_testkit::project_root;
use serde_json::Value;

use crate::support::Run;

fn python(script: &str, modules: &str, file: &Path) -> Option<Value> {
    let python = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../tools/venv/bin/python");
    let probe = format!("import importlib.util as it; assert all(map(it.find_spec, '{modules}'.split()))");
    if !Command::new(&python).args(["-c", &probe]).output().is_ok_and(|found| found.status.success()) {
        att_testkit::skip_unless_required(&format!("Python lacks {modules} (run scripts/test readers)"));
        return None;
    }
    Some(
        Command::new(python)
            .arg(project_root().join("tests/export").join(script))
            .arg(file)
            .succeeds()
            .json(),
    )
}

/// A trace's `slices`, `flows` and `counters`. It fails unless the slices of every track nest.
pub fn perfetto(file: &Path) -> Option<Value> {
    python("read_perfetto.py", "perfetto google.protobuf", file)
}

/// The rows of each CSV file in a folder, by the file's name.
pub fn pandas(folder: &Path) -> Option<Value> {
    python("read_tables.py", "pandas", folder)
}

/// An OTF2 archive, as `otf2-print` shows it.
#[derive(Debug)]
pub struct Otf2 {
    /// Its anchor and definitions.
    pub text: String,
    /// The region, start and end of each span, by the name of its location.
    pub spans: BTreeMap<String, Vec<(String, u64, u64)>>,
}

/// It fails on any warning, and unless each location's events are in order and nest: `otf2-print` checks neither.
pub fn otf2(anchor: &Path) -> Option<Otf2> {
    if Command::new("otf2-print").arg("--version").output().is_err() {
        att_testkit::skip_unless_required("otf2-print is missing (run scripts/test readers)");
        return None;
    }
    let printed = Command::new("otf2-print").args(["-Werror", "-A"]).arg(anchor).succeeds();
    assert_eq!(printed.stderr, "");
    let (text, events) = printed.stdout.split_once("=== Events").unwrap();
    // A name with a line break in it is cut there.
    let quoted = |line: &str| line.split_once('"').unwrap().1.split("\" <").next().unwrap().to_owned();
    let locations = text.lines().filter(|line| line.starts_with("LOCATION "));
    let names: BTreeMap<_, _> =
        locations.map(|line| (line.split_whitespace().nth(1).unwrap(), quoted(line))).collect();

    let (mut spans, mut open) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, (u64, Vec<_>)>::new());
    for line in events.lines().filter(|line| line.starts_with("ENTER") || line.starts_with("LEAVE")) {
        let words: Vec<_> = line.split_whitespace().take(3).collect();
        let ((last, stack), time) = (open.entry(words[1]).or_default(), words[2].parse().unwrap());
        assert!(std::mem::replace(last, time) <= time, "time runs backwards at {line}");
        if words[0] == "ENTER" {
            stack.push((quoted(line), time));
        } else {
            let (region, start) = stack.pop().unwrap();
            assert_eq!(region, quoted(line));
            spans.entry(names[words[1]].clone()).or_default().push((region, start, time));
        }
    }
    assert!(open.values().all(|(_, stack)| stack.is_empty()));
    Some(Otf2 { text: text.to_owned(), spans })
}
