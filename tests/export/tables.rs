//! CSV and JSON tables.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use att_testkit::{entries, shared_or_skip};
use serde_json::{Value, json};

use crate::export::fixture::{self, COUNTER, FILE, KERNEL, LINE, LOAD};
use crate::export::{export, stats_totals};

type Row = BTreeMap<String, String>;
/// The four sums by dispatch, code object and address.
type Sums = BTreeMap<(String, String, String), [i64; 4]>;

fn read_csv(path: &Path) -> Vec<Row> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

pub fn csv_table(input: &Path, table: &str, flags: &str) -> Vec<Row> {
    read_csv(&export(input, &format!("--format csv --table {table} {flags}")).path)
}

pub fn json_tables(input: &Path, flags: &str) -> Value {
    serde_json::from_slice(&fs::read(export(input, &format!("--format json {flags}")).path).unwrap()).unwrap()
}

pub fn add(sums: [i64; 4], terms: [i64; 4]) -> [i64; 4] {
    std::array::from_fn(|column| sums[column] + terms[column])
}

fn numbers(row: &Row, columns: [&str; 4]) -> [i64; 4] {
    columns.map(|column| row.get(column).map_or(1, |text| text.parse().unwrap()))
}

/// The executed rows of the stats CSVs in a folder.
pub fn stats_rows(folder: &Path) -> Sums {
    let mut sums = Sums::new();
    for path in entries(folder).iter().filter(|path| path.extension().is_some_and(|end| end == "csv")) {
        let dispatch = path.file_stem().unwrap().to_str().unwrap().rsplit('_').next().unwrap();
        for row in read_csv(path).iter().filter(|row| row["Hitcount"] != "0") {
            let key = (dispatch.to_owned(), row["CodeObj"].clone(), row["Vaddr"].clone());
            sums.insert(key, numbers(row, ["Hitcount", "Latency", "Stall", "Idle"]));
        }
    }
    sums
}

/// Groups rows by their line of code. A table without `hitcount` counts 1 a row.
fn by_address(rows: &[Row], latency: &str) -> Sums {
    let mut sums = Sums::new();
    for row in rows.iter().filter(|row| !row["address"].is_empty()) {
        let key = (row["dispatch"].clone(), row["code_object"].clone(), row["address"].clone());
        let sum = sums.entry(key).or_default();
        *sum = add(*sum, numbers(row, ["hitcount", latency, "stall", "idle"]));
    }
    sums.retain(|_, sum| sum[0] > 0);
    sums
}

/// Some columns of a JSON table.
pub fn project(table: &Value, columns: &str) -> Value {
    let cells = |row: &Value| {
        columns.split(' ').map(|column| row.get(column).expect(column).clone()).collect::<Value>()
    };
    table.as_array().unwrap().iter().map(cells).collect()
}

#[test]
fn sums_equal_the_stats_csv_row_by_row() {
    let shared = shared_or_skip!();
    // Barriers; context switches, which have no PC; absolute PCs and three dispatches; RDNA.
    for name in ["gfx942-aster_barrier", "gfx942-mi300_pc2", "gfx950-gemm64", "gfx1100-gemm64marked"] {
        let bundle = shared.capture(name).expected_bundle().unwrap();
        let (bundle, expected) = (bundle.path(), stats_rows(bundle.path()));
        assert!(!expected.is_empty());
        assert_eq!(by_address(&csv_table(bundle, "instructions", ""), "duration"), expected, "{name}");
        assert_eq!(by_address(&csv_table(bundle, "code", ""), "latency"), expected, "{name}");
        let waves = csv_table(bundle, "waves", "");
        let totals = waves.iter().map(|wave| numbers(wave, ["hitcount", "latency", "stall", "idle"]));
        assert_eq!(totals.fold([0; 4], add), stats_totals(bundle), "{name}");
    }
}

#[test]
fn json_of_a_raw_capture_has_the_four_tables_and_the_stats_csvs_sums() {
    let shared = shared_or_skip!();
    let capture = shared.capture("gfx942-aster_barrier");
    let tables = json_tables(capture.raw_copy().path(), "");
    let sum = |column| {
        tables["instructions"].as_array().unwrap().iter().map(|row| row[column].as_i64().unwrap()).sum()
    };
    let hits = tables["instructions"].as_array().unwrap().len() as i64;
    assert_eq!(
        [hits, sum("duration"), sum("stall"), sum("idle")],
        stats_totals(&capture.folder.join("expected"))
    );
    assert_eq!((tables["waves"].as_array().unwrap().len(), &tables["schema_version"]), (4, &json!(1)));
    assert_eq!([&tables["iterations"], &tables["counters"]], [&json!([]); 2]);
}

#[test]
fn iterations_and_counters_of_a_real_gemm_have_their_known_sums() {
    let shared = shared_or_skip!();
    let bundle = shared.capture("gfx942-mi300_perf").expected_bundle().unwrap();
    let tables = json_tables(bundle.path(), "--table iterations,counters");
    let sum = |table: &str, column: &str, keep: &dyn Fn(&Value) -> bool| {
        let rows: Vec<_> = tables[table].as_array().unwrap().iter().filter(|row| keep(row)).collect();
        (rows.len(), rows.iter().map(|row| row[column].as_i64().unwrap()).sum::<i64>())
    };
    assert_eq!(
        sum("iterations", "cycles", &|row| row["address"] == 0x79_9b50 && row["full"] == true),
        (120, 157_176)
    );
    assert_eq!(sum("counters", "value", &|row| row["cu"] == 1 && row["counter"] == "counter_0").1, 131_584);
    assert_eq!(sum("counters", "value", &|_| true).0, 4 * 1963);
}

#[test]
fn a_barriers_two_records_do_not_shift_loops_and_waits() {
    let shared = shared_or_skip!();
    let bundle = shared.capture("gfx942-mi300_perf").expected_bundle().unwrap();
    let tables = json_tables(bundle.path(), "--table instructions,iterations,waits --wave sm0");
    let rows = |table: &str| tables[table].as_array().unwrap();
    let at = |index: &Value| &rows("instructions")[index.as_u64().unwrap() as usize];
    assert!(rows("instructions").iter().any(|row| row["instruction"] == "s_barrier"));
    assert!(rows("iterations").len() > 30 && rows("waits").len() > 30);
    for pass in rows("iterations") {
        let first = at(&pass["first_index"]);
        assert_eq!([&first["time"], &first["iteration"]], [&pass["begin"], &pass["iteration"]]);
    }
    for wait in rows("waits").iter().filter(|wait| !wait["inferred_load"].is_null()) {
        assert!(wait["instruction"].as_str().unwrap().starts_with("s_waitcnt"), "{wait}");
        let load = at(&wait["inferred_load_index"])["category"].as_str().unwrap();
        assert!(["VMEM", "FLAT", "LDS", "SMEM", "MESSAGE"].contains(&load), "{wait}");
    }
}

#[test]
fn each_table_holds_the_known_answers() {
    let bundle = fixture::bundle();
    let tables =
        json_tables(bundle.path(), "--wave sl0 --table instructions,waves,iterations,waits,states,occupancy");
    let table = |name: &str, columns| project(&tables[name], columns);
    let instructions = table("instructions", "index time duration stall idle category loop iteration");
    assert_eq!(instructions[0], json!([0, 102, 1, 0, 2, "SALU", null, null]));
    assert_eq!(instructions[5], json!([5, 210, 40, 2, 9, "VMEM", 0, 1]));
    assert_eq!(instructions[13], json!([13, 410, 1, 0, 9, "MESSAGE", null, null]));
    let waves = table("waves", "origin host pid agent dispatch wave cu begin end hitcount");
    assert_eq!(waves, json!([["synthetic", "node", 41, 7, 3, "se0_sm0_sl0_wv0", 1, 100, 420, 14]]));
    let passes = json!([[0, true, 110, 100, 4], [1, true, 210, 100, 4], [2, false, 310, 100, 4]]);
    assert_eq!(table("iterations", "iteration full begin cycles instructions"), passes);
    let waits = json!([[3, 1, LOAD, 84], [7, 5, LOAD, 84], [11, 9, LOAD, 84]]);
    assert_eq!(table("waits", "index inferred_load_index inferred_load latency"), waits);
    let states = json!([["IDLE", 100, 102], ["EXEC", 102, 116], ["WAIT", 116, 410], ["EXEC", 410, 420]]);
    assert_eq!(table("states", "state begin end"), states);
    assert_eq!(
        table("occupancy", "slot time start"),
        json!([[0, 100, true], [1, 110, true], [0, 420, false]])
    );
}

#[test]
fn hostile_text_is_exact_in_json_and_no_formula_in_csv() {
    let bundle = fixture::bundle();
    let tables = json_tables(bundle.path(), "--table waves,code,counters");
    let places = [
        ("waves", "kernel", KERNEL),
        ("code", "file", FILE),
        ("code", "source_text", LINE),
        ("counters", "counter", COUNTER),
    ];
    for (table, column, text) in places {
        assert_eq!(tables[table][0][column], text);
        let rows = csv_table(bundle.path(), table, "");
        assert_eq!(rows.len(), tables[table].as_array().unwrap().len());
        assert_eq!(
            (rows[0][column].as_str(), rows[0]["origin"].as_str()),
            (format!("'{text}").as_str(), "synthetic")
        );
    }
}
