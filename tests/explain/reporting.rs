//! `att-launch report`.

use std::fs;

use att_testkit::{entries, shared_or_skip};
use serde_json::{Value, json};

use crate::explain::*;
use crate::support::{Finished, Run, att_launch};

fn run(path: &Path, flags: &[&str], status: i32) -> Finished {
    att_launch(["report"]).arg(path).args(flags).exits(status)
}

fn file(folder: &Path, extension: &str) -> std::path::PathBuf {
    entries(folder).into_iter().find(|path| path.extension().is_some_and(|end| end == extension)).unwrap()
}

#[test]
fn the_default_is_one_screen() {
    let shared = shared_or_skip!();
    assert_eq!(run(&shared.capture(BEFORE).folder, &[], 0).stdout, include_str!("triton_gemm.txt"));
}

#[test]
fn json_is_bounded_and_null_where_nothing_was_asked_or_measured() {
    let demo = demo(Variant::Slow);
    let object = run(demo.path(), &["--json", "--top", "2"], 0).json();
    assert!(object["schema_version"] == 1 && object["loops"][0]["hot"] == true);
    assert!(object["loops"][0]["header_pc"].as_str().unwrap().starts_with("0x"));
    assert!(object["dispatch"]["origin"].as_str().unwrap().starts_with("synthetic"));
    for list in ["/waits", "/hotspots/instructions", "/hotspots/lines"] {
        assert_eq!(object.pointer(list).unwrap().as_array().unwrap().len(), 2, "{list}");
    }
    assert!(object["omitted"]["instructions"].as_u64().unwrap() > 20);
    for null in ["/listing", "/focus/typical/steps", "/matrix/hardware"] {
        assert_eq!(object.pointer(null), Some(&Value::Null), "{null}");
    }
    let whole = run(demo.path(), &["--json", "--show", "Listing,iteration"], 0).json();
    assert!(whole["listing"].is_array() && whole["focus"]["typical"]["steps"].is_array());
}

#[test]
fn every_section_prints_as_text_and_markdown_with_the_source_beside_it() {
    let demo = demo(Variant::Slow);
    let (text, markdown) = (
        run(demo.path(), &["--show", "all"], 0).stdout,
        run(demo.path(), &["--show", "all", "--markdown"], 0).stdout,
    );
    for heading in [
        "Findings",
        "Loops",
        "Budgets",
        "Waits",
        "Typical iteration",
        "Hotspots by source line",
        "Listing",
        "Counters",
        "Markers",
    ] {
        assert!(
            text.contains(&format!("\n{heading}")) && markdown.contains(&format!("\n### {heading}")),
            "{heading}"
        );
    }
    assert!(
        text.split("\nListing").nth(1).unwrap().contains("__syncthreads();") || text.contains("barrier();"),
        "{text}"
    );
    run(demo.path(), &["--markdown", "--json"], 2);
}

#[test]
fn inclusive_cost_follows_inline_frames() {
    let shared = shared_or_skip!();
    let report = report(&shared, "gfx1200-navi4_sdata");
    let (lines, listing) = (&report.hotspots.lines, report.listing.unwrap());
    let with_line: u64 =
        listing.iter().filter(|row| row.site.source.is_some()).map(|row| row.cost.cycles).sum();
    assert_eq!(lines.iter().map(|line| line.own.cycles).sum::<u64>(), with_line);
    assert!(lines.iter().all(|line| line.own.cycles <= line.inclusive.cycles));
    assert!(lines.iter().any(|line| line.own.cycles == 0 && line.inclusive.cycles > 0));
}

#[test]
fn a_bundle_gives_the_figures_of_its_capture() {
    let (demo, output) = (demo(Variant::Tuned), scratch());
    att_launch(["decode", "--output"]).args([output.path(), demo.path()]).succeeds();
    let [raw, bundle] = [demo.path(), output.path()].map(|path| run(path, &["--json"], 0).json());
    assert_eq!(raw, bundle);
}

#[test]
fn selectors_choose_a_part_or_say_what_there_is() {
    let demo = demo(Variant::Slow);
    let object = run(
        demo.path(),
        &["--json", "--wave", "se0_sm0_sl0_wv0", "--loop", "0", "--iterations", "2-4", "--kernel", "gemm$"],
        0,
    )
    .json();
    assert!(object["coverage"]["chosen_waves"] == 1 && object["loops"][0]["full_iterations"] == 3);
    let span = &object["focus"]["typical"]["span"];
    let cycles = format!("{}-{}", span["start"], span["end"]);
    let one = run(demo.path(), &["--json", "--wave", "se0_sm0_sl0_wv0", "--cycles", &cycles], 0).json();
    assert_eq!((&one["focus"]["iterations"], &one["focus"]["typical"]["span"]), (&json!(1), span));
    assert!(run(demo.path(), &["--json", "--whole-wave"], 0).json()["focus"]["loop_id"].is_null());

    let refusals = [
        (["--kernel", "conv"], "nothing_selected", "synthetic_gemm"),
        (["--rank", "7"], "nothing_selected", "--dispatch-id 1"),
        (["--cycles", "1-2"], "nothing_selected", "se0_sm0_sl0_wv0"),
        (["--loop", "0x10"], "no_loop", "the loops are 0 (0x"),
    ];
    for ([flag, value], code, hint) in refusals {
        let error = &run(demo.path(), &["--json", flag, value], 1).json()["error"];
        assert!(error["code"] == code && error["hint"].as_str().unwrap().contains(hint), "{error}");
    }
    run(demo.path(), &["--wave", "third"], 2);
}

#[test]
fn several_dispatches_give_a_table_with_the_outlier_marked() {
    let (root, tuned, slow) = (scratch(), demo(Variant::Tuned), demo(Variant::Slow));
    for (process, capture) in [&tuned, &slow, &tuned].into_iter().enumerate() {
        let folder = root.path().join(format!("host-{process}"));
        fs::create_dir(&folder).unwrap();
        for path in ["att", "out"].map(|extension| file(capture.path(), extension)) {
            let name = path
                .file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .replace("_1.att", &format!("_{}.att", process + 1));
            fs::copy(&path, folder.join(name)).unwrap();
        }
    }
    let object = run(root.path(), &["--json"], 0).json();
    let rows: Vec<_> = object["dispatches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["id"], row["outlier"], row["explained"]]))
        .collect();
    assert_eq!(json!(rows), json!([[1, false, false], [2, true, true], [3, false, false]]));
    let text = run(root.path(), &["--top", "2"], 0).stdout;
    assert!(
        text.starts_with("3 dispatches\n") && text.contains("OUTLIER +") && text.contains("(1 more"),
        "{text}"
    );
    assert_eq!(run(root.path(), &["--json", "--dispatch", "3"], 0).json()["dispatch"]["id"], 3);
}

#[test]
fn a_cut_trace_is_flagged_and_one_without_code_or_waves_fails() {
    let demo = demo(Variant::Slow);
    let (trace, bytes) = (file(demo.path(), "att"), fs::read(file(demo.path(), "att")).unwrap());
    fs::write(&trace, &bytes[..bytes.len() / 3]).unwrap();
    let text = run(demo.path(), &[], 0).stdout;
    assert!(text.contains("INCOMPLETE") && text.contains("Warning: ") && text.contains("at least"), "{text}");

    fs::write(&trace, &bytes).unwrap();
    fs::remove_file(file(demo.path(), "out")).unwrap();
    assert_eq!(run(demo.path(), &["--json"], 1).json()["error"]["code"], "code_object_missing");
    fs::write(&trace, []).unwrap();
    assert_eq!(run(demo.path(), &["--json"], 1).json()["error"]["code"], "trace_empty");
}
