//! The listing with the cost of each row: `code.json` and the stats CSV.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use att_model::{CodeRow, CodeTable, Instruction, IoContext, MarkerLayout, Pc, Result, spreadsheet_text};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::names;
use crate::write::text::write_json;

/// The sums over all executions of one row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct RowCost {
    /// Instruction records.
    pub hits: u64,
    /// Their durations.
    pub latency: i64,
    /// Their stalls.
    pub stall: i64,
    /// The gaps before them.
    pub idle: i64,
}

impl RowCost {
    /// Adds one execution, and moves on the time until which its wave was busy: at first, its begin.
    #[inline(always)]
    pub(crate) fn add_instruction(&mut self, instruction: &Instruction, busy_until: &mut i64) {
        let idle = instruction.idle_before(busy_until);
        self.add(Self {
            hits: 1,
            latency: instruction.duration.into(),
            stall: instruction.stall.into(),
            idle,
        });
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, other: Self) {
        self.hits += other.hits;
        self.latency += other.latency;
        self.stall += other.stall;
        self.idle = self.idle.wrapping_add(other.idle);
    }
}

/// The name of an `s_ttracedata` marker, from a code object's `.sqtt_funcmap` section.
#[derive(Debug, Clone)]
pub struct FunctionMarker {
    /// The code object that declares it.
    pub code_object: u64,
    /// The marker's value, shifted right by 2; 0 for a kernel.
    pub id: u64,
    /// `F` function, `K` kernel, `U` user scope or `P` point.
    pub kind: char,
    /// Its name.
    pub name: String,
    /// Its place in the source, or empty.
    pub location: String,
    /// Where the function of that name starts, or 0.
    pub address: u64,
}

const LISTING_COLUMNS: &str = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";
const STATS_COLUMNS: [&str; 8] =
    ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"];

/// In the order of [`LISTING_COLUMNS`].
type ListingRow<'a> = (&'a str, u8, u32, &'a str, u64, u64, u64, i64, i64, i64);

/// `code.json`. The fields stand in the byte order of their names, as in rocprofv3's files.
#[derive(Serialize)]
struct Listing<'a> {
    /// rocprofv3 writes `null` in place of an empty list.
    code: Option<Vec<ListingRow<'a>>>,
    header: &'a str,
    /// The fields of each [`FunctionMarker`], in order.
    sqtt_funcmap: Vec<(u64, u64, char, &'a str, &'a str, u64)>,
    /// Code object, clock bits and clock shift.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sqtt_funcmap_layout: Vec<(u64, u32, u32)>,
    /// Code object, marker id and payload count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sqtt_funcmap_payloads: Vec<(u64, u64, u64)>,
    version: &'a str,
}

fn listing_row<'a>(row: &'a CodeRow, cost: &RowCost) -> ListingRow<'a> {
    let Pc { code_object, address } = row.pc;
    (&row.text, 0, row.id, &row.source, code_object, address, cost.hits, cost.latency, cost.stall, cost.idle)
}

pub(crate) fn write_listing(
    ui_folder: &Path,
    code: &CodeTable,
    costs: &[RowCost],
    markers: &[FunctionMarker],
    layouts: &BTreeMap<u64, MarkerLayout>,
) -> Result<()> {
    let rows: Vec<_> = code.rows.iter().zip(costs).map(|(row, cost)| listing_row(row, cost)).collect();
    let mut listing = Listing {
        code: (!rows.is_empty()).then_some(rows),
        header: LISTING_COLUMNS,
        sqtt_funcmap: Vec::new(),
        sqtt_funcmap_layout: Vec::new(),
        sqtt_funcmap_payloads: Vec::new(),
        version: names::VERSION,
    };
    for FunctionMarker { code_object, id, kind, name, location, address } in markers {
        listing.sqtt_funcmap.push((*code_object, *id, *kind, name, location, *address));
    }
    for (&code_object, layout) in layouts {
        if layout.clock_bits > 0 {
            listing.sqtt_funcmap_layout.push((code_object, layout.clock_bits, layout.clock_shift));
        }
        for (&id, &count) in &layout.payloads {
            listing.sqtt_funcmap_payloads.push((code_object, id, count));
        }
    }
    write_json(&ui_folder.join(names::CODE), &listing)
}

/// Reads back a `code.json`, if it is sound.
pub(crate) fn read_listing(ui_folder: &Path) -> Option<(CodeTable, Vec<RowCost>)> {
    /// In the order of [`LISTING_COLUMNS`]. The pre-release format lacks the last two columns.
    #[derive(Deserialize)]
    struct Row(
        String,
        IgnoredAny,
        u32,
        String,
        u64,
        u64,
        u64,
        i64,
        #[serde(default)] i64,
        #[serde(default)] i64,
    );
    #[derive(Deserialize)]
    struct Listing {
        code: Option<Vec<Row>>,
    }
    let listing: Listing = serde_json::from_slice(&std::fs::read(ui_folder.join(names::CODE)).ok()?).ok()?;
    let (mut table, mut costs) = (CodeTable::default(), Vec::new());
    for Row(text, _, id, source, object, address, hits, latency, stall, idle) in
        listing.code.unwrap_or_default()
    {
        table.rows.push(CodeRow { id, pc: Pc::new(object, address), text, source });
        costs.push(RowCost { hits, latency, stall, idle });
    }
    Some((table, costs))
}

pub(crate) fn write_stats(path: &Path, code: &CodeTable, costs: &[RowCost]) -> Result<()> {
    let mut rows: Vec<_> = code.rows.iter().zip(costs).collect();
    // A label shares the PC of its function's first instruction, and comes before it.
    rows.sort_by_key(|(row, _)| (row.pc, !row.is_label()));
    write_csv(path, &rows).at("write", path)
}

fn write_csv(path: &Path, rows: &[(&CodeRow, &RowCost)]) -> io::Result<()> {
    let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_path(path)?;
    table.write_record(STATS_COLUMNS)?;
    for &(row, &RowCost { hits, latency, stall, idle }) in rows {
        let (text, source) = (spreadsheet_text(&row.text), spreadsheet_text(&row.source));
        table.serialize((row.pc.code_object, row.pc.address, text, hits, latency, stall, idle, source))?;
    }
    table.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_paths_stay_text_in_both_files() {
        let source = "=cmd|\"a\\b\",\n.hip:3";
        let row = CodeRow { id: 1, pc: Pc::new(2, 16), text: "s_nop 0".into(), source: source.into() };
        let (code, costs) =
            (CodeTable { rows: vec![row] }, [RowCost { hits: 1, latency: 4, stall: 3, idle: 2 }]);
        let folder = tempfile::tempdir().unwrap();
        write_listing(folder.path(), &code, &costs, &[], &BTreeMap::new()).unwrap();
        write_stats(&folder.path().join("stats.csv"), &code, &costs).unwrap();

        let listing: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.path().join(names::CODE)).unwrap()).unwrap();
        assert_eq!(listing["code"], serde_json::json!([["s_nop 0", 0, 1, source, 2, 16, 1, 4, 3, 2]]));
        let record = csv::Reader::from_path(folder.path().join("stats.csv"))
            .unwrap()
            .records()
            .next()
            .unwrap()
            .unwrap();
        assert_eq!(record, vec!["2", "16", "s_nop 0", "1", "4", "3", "2", &format!("'{source}")]);
    }
}
