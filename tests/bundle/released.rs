//! What earlier releases stored opens, whole. The totals are those of the samples' own README.

use std::fs;
use std::path::Path;
use std::process::Command;

use att_testkit::{entries, scratch, shared_or_skip};
use serde_json::Value;

use crate::bundle::{on, without_disassembler};
use crate::support::Run;

/// Dispatches, waves and instructions.
type Totals = [u64; 3];

/// The rows of the README's table for one release: the paths, and their totals if they are captures.
fn listed(readme: &str, archive: &str) -> Vec<(String, Option<Totals>)> {
    let section = readme.split("\n## ").find(|section| section.starts_with(&format!("`{archive}`")));
    let mut samples = Vec::new();
    for row in section.expect("the README describes it").lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let numbers: Vec<u64> =
            cells[3..6].iter().filter_map(|cell| cell.replace(',', "").parse().ok()).collect();
        let paths = cells[1].split(',').map(|path| path.trim_matches(['`', ' ', '/']).to_owned());
        samples.extend(paths.map(|path| (path, numbers.clone().try_into().ok())));
    }
    samples
}

fn totals(dispatches: &Value, of_dispatch: impl Fn(&Value, &str) -> u64) -> Totals {
    let dispatches = dispatches.as_array().unwrap();
    let sum = |key| dispatches.iter().map(|dispatch| of_dispatch(dispatch, key)).sum();
    [dispatches.len() as u64, sum("waves"), sum("instructions")]
}

fn number(object: &Value, key: &str) -> u64 {
    object[key].as_u64().unwrap_or_else(|| panic!("no {key} in {object}"))
}

fn check_capture(path: &Path, expected: Totals) {
    let (name, output) = (path.display(), scratch());
    let validation = on("validate", path, "").succeeds().json();
    assert_eq!(validation["warnings"], serde_json::json!([]), "{name}");
    assert_eq!(totals(&validation["dispatches"], number), expected, "validate {name}");

    let decoded = on("decode", path, "--json --output").arg(output.path().join("again")).succeeds().json();
    let of_engines = |dispatch: &Value, key: &str| {
        dispatch["engines"].as_array().unwrap().iter().map(|engine| number(engine, key)).sum()
    };
    assert_eq!(totals(&decoded["dispatches"], of_engines), expected, "decode {name}");

    let mut sums = export_waves(path, &output.path().join("waves.json"), on);
    assert_eq!(sums, expected[1..], "export {name}");

    // These two count a barrier once, where the statistics have two records.
    let pids = decoded["dispatches"].as_array().unwrap().iter().map(|dispatch| &dispatch["pid"]);
    let reports = pids.map(|pid| on("report", path, &format!("--json --pid {pid}")).succeeds().json());
    let coverage: Value = reports.map(|report| report["coverage"].clone()).collect();
    assert!(coverage.as_array().unwrap().iter().all(|coverage| coverage["complete"] == true), "{name}");
    let page = on("view", path, "--json --output").arg(output.path().join("page.html")).succeeds().json();
    assert_eq!(totals(&coverage, number)[..2], expected[..2], "report {name}");
    assert_eq!(totals(&page["dispatches"], number), totals(&coverage, number), "view {name}");

    // Where there is no disassembler, the stored bundles themselves are read.
    if !validation["ui_directories"].as_array().unwrap().is_empty() {
        sums = export_waves(path, &output.path().join("stored.json"), without_disassembler);
        assert_eq!(sums, expected[1..], "the bundles of {name}");
    }
}

/// The waves and instructions that `export` finds.
fn export_waves(path: &Path, file: &Path, run: fn(&str, &Path, &str) -> Command) -> [u64; 2] {
    run("export", path, "--table waves --output").arg(file).succeeds();
    let table: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let waves = table["waves"].as_array().unwrap();
    [waves.len() as u64, waves.iter().map(|wave| number(wave, "hitcount")).sum()]
}

/// Every key of a stored result is still given, with a value of the same kind.
fn assert_keys_remain(stored: &Value, current: &Value, place: &str) {
    match (stored, current) {
        (Value::Object(stored), Value::Object(current)) => {
            for (key, value) in stored {
                let now = current.get(key).unwrap_or_else(|| panic!("{place}.{key} is gone"));
                assert_keys_remain(value, now, &format!("{place}.{key}"));
            }
        }
        (Value::Array(stored), Value::Array(current)) => {
            stored
                .iter()
                .zip(current)
                .for_each(|(old, new)| assert_keys_remain(old, new, &format!("{place}[]")));
        }
        (Value::Null, _) | (_, Value::Null) => {}
        _ => assert_eq!(std::mem::discriminant(stored), std::mem::discriminant(current), "{place}"),
    }
}

#[test]
fn everything_that_a_release_stored_opens_whole() {
    let folder = shared_or_skip!().0.join("released");
    let readme = fs::read_to_string(folder.join("README.md")).unwrap();
    let mut captures = 0;
    for archive in entries(&folder).into_iter().filter(|path| path.extension().unwrap() == "zst") {
        let unpacked = att_testkit::unpack(&archive);
        let top = entries(unpacked.path()).remove(0);
        let samples = listed(&readme, archive.file_name().unwrap().to_str().unwrap());
        for path in entries(&top).iter().filter(|path| path.extension().is_none_or(|end| end != "sha256")) {
            let name = path.file_name().unwrap().to_str().unwrap();
            let (_, expected) =
                samples.iter().find(|(listed, _)| listed == name).expect("the README lists it");
            let stored = || serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
            let capture = top.join("capture");
            match (name, expected) {
                (_, Some(expected)) => {
                    check_capture(path, *expected);
                    captures += 1;
                }
                ("report.json", _) => {
                    assert_keys_remain(&stored(), &on("report", &capture, "--json").succeeds().json(), name);
                }
                ("diff.json", _) => {
                    assert_keys_remain(
                        &stored(),
                        &on("diff", &capture, "--json").arg(&capture).succeeds().json(),
                        name,
                    );
                }
                // The page reads these: see viewer/tests/released.js.
                ("notes.json", _) => {}
                _ => panic!("nothing opens {name}"),
            }
        }
    }
    assert!(captures >= 5);
}
