//! Tables as older releases, other tools and spreadsheets write them.

use att_testkit::scratch;
use serde_json::json;

use super::{EPOCH, counter_table, kernel_trace, named, on, run_of, sum, totals, write};
use crate::support::Run;

const LAUNCHES: [(&str, u64, u64); 3] =
    [("gemm(int, int)", 0, 5000), ("relu", 4000, 2000), ("gemm(int, int)", 9000, 1000)];

#[test]
fn a_saved_table_gives_the_same_report() {
    let (folder, plain) = (scratch(), kernel_trace(&LAUNCHES));
    let expected = run_of(&write(folder.path(), "plain.csv", &plain), "");
    assert_eq!(totals(&expected["kernels"], "launches"), [2, 3, 8000]);
    assert_eq!(
        json!([expected["gpus"][0]["busy_ns"], expected["gpus"][0]["span_ns"]]),
        json!([7000, 10_000])
    );

    let resaved = |separator: u8, change: fn(&str) -> String| {
        let mut saved = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        for row in csv::ReaderBuilder::new().has_headers(false).from_reader(plain.as_bytes()).into_records() {
            saved.write_record(row.unwrap().iter().map(change)).unwrap();
        }
        String::from_utf8(saved.into_inner().unwrap()).unwrap()
    };
    let grouped = |cell: &str| {
        cell.parse::<u64>().map_or(cell.to_owned(), |it| att_model::thousands(it).replace(',', "."))
    };
    let utf16: Vec<u8> = format!("\u{feff}{}", resaved(b'\t', str::to_owned))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (name, bytes) in [
        (
            "windows.CSV",
            format!("\u{feff}My run\n\n{plain}\nTotal,,,,6,,,,1,2,3\n").replace('\n', "\r\n").into_bytes(),
        ),
        ("mac", plain.replace('\n', "\r").into_bytes()),
        ("german.csv", resaved(b';', grouped).into_bytes()),
        ("unicode.txt", utf16),
        (
            "rocm 6.4.csv",
            plain.replace("\"Agent 2\"", "2").replace("Kernel_Name", "kernel name").into_bytes(),
        ),
        ("packed.csv.zst", zstd::encode_all(plain.as_bytes(), 1).unwrap()),
    ] {
        assert_eq!(run_of(&write(folder.path(), name, bytes), ""), expected, "{name}");
    }
    assert_eq!(run_of(folder.path(), ""), expected);
}

#[test]
fn a_markers_text_survives_with_or_without_escaped_quotes() {
    let folder = scratch();
    let texts = ["say \"hi\", twice", "5\"", "two\nlines", "\"a\",\"b\"", "\x1b[2J"];
    for escape in ["\"", "\"\""] {
        let mut table =
            "\"Domain\",\"Function\",\"Process_Id\",\"Thread_Id\",\"Start_Timestamp\",\"End_Timestamp\"\n"
                .to_owned();
        for text in texts {
            table += &format!("\"MARKER_CORE_RANGE_API\",\"{}\",7,7,100,150\n", text.replace('"', escape));
        }
        let path = write(folder.path(), "markers.csv", table);
        let calls = &run_of(&path, "")["calls"];
        texts.iter().for_each(|text| assert_eq!(named(calls, text)["total_ns"], 50));
        assert!(!on("report", &path, "").succeeds().stdout.contains('\x1b'));
    }
}

#[test]
fn a_decimal_comma_is_read_where_the_file_shows_what_it_means() {
    let folder = scratch();
    let table = |values: &[&str]| {
        let text = counter_table("k", "FETCH_SIZE", 0, values).replace(',', ";").replace('#', ",");
        write(folder.path(), "counters.csv", text)
    };
    assert_eq!(run_of(&table(&["10#625", "1.000#5"]), "")["kernels"][0]["counters"]["FETCH_SIZE"], 1011.125);
    let refusal = on("report", &table(&["10#625"]), "").exits(1).stderr;
    assert!(refusal.contains("`10,625` in line 2, column Counter_Value"), "{refusal}");
    let of_two_countries = on("report", &table(&["0.5", "0#5", "4.758"]), "").exits(1).stderr;
    assert!(of_two_countries.contains("`4.758` in line 4"), "{of_two_countries}");
}

#[test]
fn a_column_for_each_counter_is_read_in_any_case_and_order() {
    let folder = scratch();
    write(folder.path(), "agent_info.csv", "Node_Id,Agent_Type,Name\n2,gpu,GFX942\n");
    let many: String = (0..4000).map(|instance| format!("TCC_HIT[{instance}],")).collect();
    let header =
        "Sq Waves,tcc_miss_SUM,WAVE_SIZE_1,My Note,Dispatch_ID,GPU_ID,Grid_Size,Arch_VGPR,Kernel_Name";
    let times = format!("{EPOCH},{}", EPOCH + 10);
    let table = format!(
        "{many}{header},Start_Timestamp,End_Timestamp\n{}4,7,64,fine,1,2,256,4,k,{times}\n",
        ",".repeat(4000)
    );
    let run = run_of(&write(folder.path(), "pmc_perf.csv", table).with_file_name(""), "");
    assert_eq!(run["kernels"][0]["counters"], json!({"SQ_WAVES": 4.0, "TCC_MISS_sum": 7.0}));
    assert_eq!(run["gpus"][0]["gfx_target"], "gfx942");
}

#[test]
fn rounded_times_are_refused_or_unknown_and_never_zero() {
    let folder = scratch();
    let rounded =
        |text: String| regex::Regex::new(r"\d{16}").unwrap().replace_all(&text, "1.55015E+15").into_owned();
    let refusal =
        on("report", &write(folder.path(), "a.csv", rounded(kernel_trace(&LAUNCHES))), "--json").exits(1);
    assert_eq!(refusal.json()["error"]["code"], "records_invalid");
    assert!(refusal.stderr.contains("`1.55015E+15` in line 2, column Start_Timestamp, has been rounded"));

    let counters = write(folder.path(), "b.csv", rounded(counter_table("k", "SQ_WAVES", 0, &["1.6384E+4"])));
    let read = on("report", &counters, "--json").succeeds();
    let kernel = &read.json()["run"]["kernels"][0];
    assert_eq!(json!([kernel["total_ns"], kernel["counters"]]), json!([null, {"SQ_WAVES": 16_384.0}]));
    assert!(read.stderr.contains("rounded times"));
}

#[test]
fn a_damaged_table_is_named_with_its_fault() {
    let (folder, plain) = (scratch(), kernel_trace(&LAUNCHES));
    for (text, fault) in [
        (
            plain.replace(&EPOCH.to_string(), "soon"),
            "`soon` in line 2, column Start_Timestamp, is no whole number",
        ),
        (plain.replace("End_Timestamp", "Stop"), "it has no column End_Timestamp"),
        (kernel_trace(&[]), "holds no record"),
        (String::new(), "a.csv is empty"),
    ] {
        let refusal = on("report", &write(folder.path(), "a.csv", text), "").exits(1).stderr;
        assert!(refusal.contains(fault), "{refusal}");
    }
    let torn = on("report", &write(folder.path(), "a.csv", &plain[..plain.len() - 12]), "--json").succeeds();
    assert_eq!(sum(&torn.json()["run"]["kernels"], "/launches"), 2.0);
    assert!(torn.stderr.contains("cut short in line 4"));
}

#[test]
fn a_json_file_that_is_empty_or_damaged_at_its_start_is_not_taken_for_a_bundle() {
    let folder = scratch();
    for (text, words) in [("", "a.json is empty"), ("```json\n{}", "rocprofv3's results.json")] {
        let refusal = on("report", &write(folder.path(), "a.json", text), "").exits(1).stderr;
        assert!(refusal.contains(words) && !refusal.contains("decode"), "{refusal}");
    }
}

#[test]
fn counter_values_that_are_no_numbers_are_left_out_with_a_warning() {
    let folder = scratch();
    let table = write(folder.path(), "a.csv", counter_table("k", "SQ_WAVES", 0, &["NaN", "5", "inf"]));
    let run = run_of(&table, "");
    assert_eq!(run["kernels"][0]["counters"], json!({"SQ_WAVES": 5.0}));
    assert_eq!(run["warnings"][0]["message"], "the sums leave out 2 counter values of NaN or infinity");
}
