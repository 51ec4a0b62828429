//! The rocpd export, queried the way ROCm Optiq finds its tracks: by the suffixed tables, and with
//! inner joins, so that a row with a missing link goes uncounted.

use std::path::Path;

use att_testkit::shared_or_skip;
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use crate::export::fixture::{self, COUNTER, FILE, KERNEL, LINE};
use crate::export::{Export, export, stats_totals};

/// The bars of thread tracks. A region whose event has a sample would go to another track.
pub const BARS: &str = "FROM rocpd_region@ r JOIN rocpd_event@ e ON e.id = r.event_id
    JOIN rocpd_string@ kind ON kind.id = e.category_id JOIN rocpd_string@ label ON label.id = r.name_id
    JOIN rocpd_info_node@ n ON n.id = r.nid JOIN rocpd_info_process@ p ON p.id = r.pid
    JOIN rocpd_info_thread@ t ON t.id = r.tid AND t.pid = r.pid
    WHERE r.start > 0 AND r.\"end\" >= r.start AND e.id NOT IN (SELECT event_id FROM rocpd_sample@)";

/// The bars of queue and stream tracks.
pub const DISPATCHES: &str = "FROM rocpd_kernel_dispatch@ d JOIN rocpd_event@ e ON e.id = d.event_id
    JOIN rocpd_info_agent@ a ON a.id = d.agent_id JOIN rocpd_info_queue@ q ON q.id = d.queue_id
    JOIN rocpd_info_stream@ s ON s.id = d.stream_id JOIN rocpd_info_kernel_symbol@ k ON k.id = d.kernel_id
    WHERE d.start > 0";

/// The points of sampled counter tracks.
pub const POINTS: &str = "FROM rocpd_pmc_event@ v JOIN rocpd_sample@ s ON s.event_id = v.event_id
    JOIN rocpd_info_pmc@ c ON c.id = v.pmc_id JOIN rocpd_info_agent@ a ON a.id = c.agent_id
    WHERE s.timestamp > 0";

pub struct Optiq {
    database: Connection,
    suffix: String,
    _export: Option<Export>,
}

impl Optiq {
    fn open(input: &Path, flags: &str) -> Self {
        let export = export(input, &format!("--format rocpd {flags}"));
        let optiq = Self::of_file(&export.path);
        Self { _export: Some(export), ..optiq }
    }

    pub fn of_file(path: &Path) -> Self {
        let database = Connection::open(path).unwrap();
        let mut optiq = Self { database, suffix: String::new(), _export: None };
        assert_eq!(
            optiq.rows("SELECT type FROM sqlite_master WHERE name = 'rocpd_event'"),
            json!([["view"]])
        );
        let nodes = optiq
            .rows("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'rocpd_info_node%'");
        optiq.suffix = nodes[0][0].as_str().unwrap().replace("rocpd_info_node", "");
        let metadata =
            optiq.rows("SELECT value FROM rocpd_metadata@ WHERE tag IN ('schema_version', 'uuid')");
        assert_eq!(metadata, json!([["3.0.0"], [optiq.suffix]]));
        assert_eq!(optiq.rows("PRAGMA foreign_key_check"), json!([]));
        optiq
    }

    /// `@` stands for the tables' suffix.
    pub fn rows(&self, sql: &str) -> Value {
        let mut query = self.database.prepare(&sql.replace('@', &self.suffix)).unwrap();
        let width = query.column_count();
        let cell = |value: ValueRef<'_>| match value {
            ValueRef::Integer(number) => json!(number),
            ValueRef::Real(number) => json!(number),
            other => json!(other.as_str_or_null().unwrap()),
        };
        let rows = query
            .query_map([], |row| Ok((0..width).map(|at| cell(row.get_ref_unwrap(at))).collect::<Value>()));
        rows.unwrap().map(Result::unwrap).collect()
    }
}

#[test]
fn every_wave_state_iteration_instruction_and_counter_lands_on_its_track() {
    let optiq = Optiq::open(fixture::bundle().path(), "");
    let tracks = optiq.rows(&format!("SELECT t.name, count(*) {BARS} GROUP BY r.nid, r.pid, r.tid"));
    let slot = |slot| {
        [("waves", 5), ("iterations", 3), ("instructions", 14)]
            .map(|(row, bars)| json!([format!("SIMD 0 slot {slot} {row}"), bars]))
    };
    assert_eq!(tracks, json!([slot(0), slot(1)].concat()));
    let first = optiq.rows(&format!("SELECT label.string, r.start, r.\"end\" {BARS} ORDER BY r.id LIMIT 2"));
    assert_eq!(
        first,
        json!([["se0_sm0_sl0_wv0", 100, 420], ["IDLE", 100, 102]]),
        "a wave must precede its states"
    );
    assert_eq!(
        optiq.rows(&format!("SELECT d.dispatch_id, d.start, d.\"end\", a.name {DISPATCHES}")),
        json!([[3, 100, 430, "gfx1100"]])
    );
    let counter =
        |name| optiq.rows(&format!("SELECT s.timestamp, v.value {POINTS} AND c.symbol LIKE '%{name}%'"));
    assert_eq!(counter("SE 0 CU 1 +SQ"), json!([[150, 5.0], [250, 7.0]]));
    assert_eq!(counter("SE 0 resident waves"), json!([[100, 1.0], [110, 2.0], [420, 1.0], [430, 0.0]]));
    let details = optiq.rows("SELECT (SELECT count(*) FROM regions), (SELECT count(*) FROM kernels)");
    assert_eq!(details, json!([[44, 1]]), "the details pane reads these views");
}

#[test]
fn the_file_states_its_unit_origin_and_cut_and_keeps_hostile_text() {
    let optiq = Optiq::open(fixture::bundle().path(), "--max-records 30");
    let text = |sql: &str| optiq.rows(sql)[0][0].as_str().unwrap().to_owned();
    assert_eq!(text("SELECT value FROM rocpd_metadata WHERE tag = 'att_time_unit'"), "1 ns = 1 shader cycle");
    assert!(
        text("SELECT value FROM rocpd_metadata WHERE tag LIKE 'att_excerpt%'")
            .starts_with("only the cycles before")
    );
    let group = text(&format!("SELECT p.command {BARS}"));
    assert!(group.contains("1 ns = 1 shader cycle") && group.contains("synthetic"), "{group}");
    assert!(text("SELECT name FROM kernels").starts_with(&format!("{KERNEL} [synthetic")));
    assert_eq!(text("SELECT value FROM rocpd_arg WHERE name = 'source'"), format!("{FILE}:2 -> k.hip:9"));
    assert_eq!(text("SELECT value FROM rocpd_arg WHERE name = 'source_text'"), LINE);
    assert!(text("SELECT symbol FROM rocpd_info_pmc ORDER BY id DESC").contains(COUNTER));
}

#[test]
fn real_traces_load_whole() {
    let shared = shared_or_skip!();
    for (name, dispatches, waves, points) in
        [("gfx950-wave_perf", 1, 16, true), ("gfx1100-gemm64marked", 3, 36, false)]
    {
        let bundle = shared.capture(name).expected_bundle().unwrap();
        let (optiq, [hits, latency, ..]) = (Optiq::open(bundle.path(), ""), stats_totals(bundle.path()));
        let count = |from: &str| optiq.rows(&format!("SELECT count(*) {from}"))[0][0].as_i64().unwrap();
        let instructions =
            format!("SELECT count(*), sum(r.\"end\" - r.start) {BARS} AND kind.string LIKE 'INST%'");
        assert_eq!(optiq.rows(&instructions), json!([[hits, latency]]), "{name}");
        assert_eq!(
            (count(DISPATCHES), count(&format!("{BARS} AND kind.string = 'WAVE_LIFE'"))),
            (dispatches, waves)
        );
        assert_eq!((count(BARS), count(POINTS)), (count("FROM rocpd_region"), count("FROM rocpd_sample")));
        assert_eq!(
            count("FROM (SELECT DISTINCT agent_id, symbol FROM rocpd_info_pmc)"),
            count("FROM rocpd_info_pmc")
        );
        let busy =
            format!("SELECT sum(v.value) {POINTS} AND c.symbol LIKE '%SE 0 CU 0 SQ_VALU_MFMA_BUSY_CYCLES'");
        assert_eq!(optiq.rows(&busy), json!([[points.then_some(1024.0)]]));
    }
}
