//! The records of the other services in each format, through the selection, the report and the diff.

use std::fs;
use std::path::Path;

use att_analysis::{CaptureComparison, RunSettings, summarise_run};
use att_capture::records::HEADER;
use att_input::{Input, Selection};
use att_report::{Format, Request};

/// The tables of one process, parted by zero bytes.
pub fn csv(input: &[u8]) {
    let folder = crate::support::scratch();
    let names =
        ["kernel_trace", "agent_info", "counter_collection", "pc_sampling_stochastic", "hip_api_trace"];
    for (name, table) in names.iter().zip(input.split(|&byte| byte == 0)) {
        fs::write(folder.path().join(format!("7_{name}.csv")), table).unwrap();
    }
    explain(folder.path());
}

/// rocprofv3's `results.json`, or the viewer's listing of samples.
pub fn json(input: &[u8]) {
    let folder = crate::support::scratch();
    fs::write(folder.path().join("7_results.json"), input).unwrap();
    explain(folder.path());
}

/// The rows of a rocpd database. Bytes changed at random would hardly get past SQLite, so the input is parted
/// at zero bytes into cells, which fill the tables in turn.
pub fn rocpd(input: &[u8]) {
    let folder = crate::support::scratch();
    let path = folder.path().join("7_results.db");
    let empty = att_model::service::MemoryRecords::default();
    att_export::records::write(&empty, &[att_export::Format::Rocpd], folder.path(), "7", &Default::default())
        .unwrap();
    fill(&rusqlite::Connection::open(&path).unwrap(), input).unwrap();
    explain(folder.path());
}

fn fill(database: &rusqlite::Connection, input: &[u8]) -> rusqlite::Result<()> {
    database.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA ignore_check_constraints = ON; BEGIN")?;
    let mut query =
        database.prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'rocpd_*'")?;
    let tables: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    let mut cells = input.split(|&byte| byte == 0);
    while let Some(choice) = cells.next() {
        let table = &tables[usize::from(choice.first().copied().unwrap_or(0)) % tables.len()];
        let width = database.prepare(&format!("SELECT * FROM {table}"))?.column_count();
        let row = (0..width).map(|_| cells.next().map(String::from_utf8_lossy).unwrap_or("1".into()));
        let insert = format!("INSERT OR REPLACE INTO {table} VALUES ({})", vec!["?"; width].join(", "));
        // A row whose id is no number is refused.
        let _ = database.execute(&insert, rusqlite::params_from_iter(row));
    }
    database.execute_batch("COMMIT")
}

/// A journal, a zero byte, and `records.bin` without its header.
pub fn own(input: &[u8]) {
    let folder = crate::support::scratch();
    let mut parts = input.splitn(2, |&byte| byte == 0);
    fs::write(folder.path().join("journal.jsonl"), parts.next().unwrap_or_default()).unwrap();
    fs::write(folder.path().join("records.bin"), [&HEADER, parts.next().unwrap_or_default()].concat())
        .unwrap();
    explain(folder.path());
}

fn explain(folder: &Path) {
    let Ok(run) = Input::open(folder, &Default::default()).and_then(|input| input.run()) else { return };
    let settings = RunSettings::default();
    let explanation = att_analysis::explain(&run, &Default::default(), &settings);
    let explanation = explanation.expect("what was read once can be read again");
    assert!(explanation.run().iter().flat_map(|run| &run.gpus).all(|gpu| gpu.busy_ns <= gpu.span_ns));
    let text = Request::new(Format::Text, &[], None).text(&explanation);
    assert!(!text.contains(|letter: char| letter.is_control() && letter != '\n'));
    if let Ok(compared) = CaptureComparison::of_runs([&run, &run], &Default::default(), &settings, Some(0.0))
    {
        assert_ne!(compared.diffs.regression, Some(true));
        att_report::diff(&compared.diffs, Format::Markdown, None);
    }
    if let Ok(first) = (Selection { launches: vec![1], ..Selection::default() }).pick(run) {
        summarise_run(&first.run, &settings).expect("so can a part of it");
    }
}
