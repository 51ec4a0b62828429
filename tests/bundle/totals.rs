//! A `code.json`, a stats CSV or a bundle without waves still gives its hotspots.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{Demo, entry, on};
use crate::support::Run;

/// Address, hits and cycles of the five hottest instructions.
fn hotspots(path: &Path) -> Value {
    let report = on("report", path, "--json --top 5").succeeds().json();
    assert_eq!(report["coverage"]["totals_only"], true);
    assert_eq!(report["dispatch"]["kernel"], att_demo::KERNEL);
    let rows = report["hotspots"]["instructions"].as_array().unwrap().iter();
    rows.map(|row| json!([row["pc"], row["hits"], row["cycles"]])).collect()
}

#[test]
fn each_gives_the_hotspots_that_decode_printed() {
    let (demo, outer) = (Demo::raw(), att_testkit::scratch());
    let output = outer.path().join("stats");
    let decoded = on("decode", &demo.root, "--stats-only --json --output").arg(&output).succeeds().json();
    let hottest = decoded["dispatches"][0]["hottest"].as_array().unwrap().iter();
    let expected: Value = hottest
        .map(|row| json!([format!("{:#x}", row["address"].as_u64().unwrap()), row["hits"], row["latency"]]))
        .collect();
    let ui = Path::new(decoded["dispatches"][0]["folder"].as_str().unwrap());
    let (table, listing) = (outer.path().join("mine.CSV"), outer.path().join("code.json"));
    fs::copy(entry(&output, "stats_"), &table).unwrap();
    fs::copy(ui.join("code.json"), &listing).unwrap();
    for path in [&output, ui, &entry(&output, "stats_"), &table, &listing] {
        assert_eq!(hotspots(path), expected, "{}", path.display());
    }
    let text = on("report", &output, "").succeeds().stdout;
    assert!(
        text.contains("Hotspots by source line") && text.contains("synthetic") && text.contains("__builtin"),
        "{text}"
    );
    assert!(
        on("view", &table, "").current_dir(&outer).exits(1).stderr.contains("`report` shows its hotspots")
    );

    // As a spreadsheet saves it.
    let mut saved = csv::WriterBuilder::new().delimiter(b';').flexible(true).from_writer(Vec::new());
    saved.write_record(["\u{feff}My kernel"]).unwrap();
    for record in csv::ReaderBuilder::new().has_headers(false).from_path(&table).unwrap().into_records() {
        let grouped = |cell: &str| {
            cell.parse::<u64>().map_or(cell.to_owned(), |it| att_model::thousands(it).replace(',', "."))
        };
        saved.write_record(record.unwrap().iter().map(grouped)).unwrap();
    }
    saved.write_record(["", "", "", "99"]).unwrap();
    fs::write(&table, saved.into_inner().unwrap()).unwrap();
    assert_eq!(hotspots(&table), expected);
}

#[test]
fn a_table_beside_its_bundle_stands_for_the_bundle() {
    let demo = Demo::decoded();
    let report = |path: &Path| on("report", path, "").succeeds().stdout;
    assert_eq!(report(&entry(&demo.root, "stats_")), report(&demo.ui()));
}

#[test]
fn another_table_is_refused_with_the_reason() {
    let folder = att_testkit::scratch();
    let header = "CodeObj,Vaddr,Instruction,Hitcount,Latency";
    for (text, cause) in [
        ("Name,Calls\ngemm,3", "no column Hitcount"),
        ("Instruction,Hitcount\ns_nop 0,3", "no column CodeObj"),
        (header, "counts no executed instruction"),
        (&format!("{header}\n1,16,s_nop 0,0,0"), "counts no executed instruction"),
        (&format!("{header}\n1,16,s_nop 0,3,4.5"), "`4.5` in line 2 is no whole number"),
    ] {
        fs::write(folder.path().join("a.csv"), text).unwrap();
        assert!(on("report", &folder.path().join("a.csv"), "").exits(1).stderr.contains(cause), "{cause}");
    }
}
