//! The listing with the cost of each row: `code.json` and the stats CSV.

use std::collections::BTreeMap;
use std::path::Path;

use att_model::{CodeRow, CodeTable, Instruction, IoContext, MarkerLayout, Pc, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::names;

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

/// A row of `sqtt_funcmap`: code object, marker id, kind, name, source location and address.
pub type FunctionMarker = (u64, u64, char, String, String, u64);

pub(crate) fn write_listing(
    ui_folder: &Path,
    code: &CodeTable,
    costs: &[RowCost],
    markers: &[FunctionMarker],
    layouts: &BTreeMap<u64, MarkerLayout>,
) -> Result<()> {
    #[derive(Serialize)]
    struct Listing<'a, Row> {
        code: Option<Vec<Row>>,
        header: &'a str,
        sqtt_funcmap: &'a [FunctionMarker],
        /// Code object, clock bits and clock shift.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        sqtt_funcmap_layout: Vec<(u64, u32, u32)>,
        /// Code object, marker id and payload count.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        sqtt_funcmap_payloads: Vec<(u64, u64, u64)>,
        version: &'a str,
    }
    let (mut clocks, mut payloads) = (Vec::new(), Vec::new());
    for (&object, layout) in layouts {
        clocks.extend((layout.clock_bits > 0).then_some((object, layout.clock_bits, layout.clock_shift)));
        payloads.extend(layout.payloads.iter().map(|(&id, &count)| (object, id, count)));
    }
    let rows = code.rows.iter().zip(costs).map(|(row, cost)| {
        (
            &row.text,
            0,
            row.id,
            &row.source,
            row.pc.code_object,
            row.pc.address,
            cost.hits,
            cost.latency,
            cost.stall,
            cost.idle,
        )
    });
    let listing = Listing {
        code: (!code.rows.is_empty()).then(|| rows.collect()),
        header: "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle",
        sqtt_funcmap: markers,
        sqtt_funcmap_layout: clocks,
        sqtt_funcmap_payloads: payloads,
        version: names::VERSION,
    };
    crate::write::text::write_json(&ui_folder.join(names::CODE), &listing)
}

/// Reads back a `code.json`, if it is sound.
pub(crate) fn read_listing(ui_folder: &Path) -> Option<(CodeTable, Vec<RowCost>)> {
    /// The pre-release format lacks the last two columns.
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
    rows.sort_by_key(|(row, _)| (row.pc, !row.is_label()));
    let write = || {
        let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_path(path)?;
        table.write_record([
            "CodeObj",
            "Vaddr",
            "Instruction",
            "Hitcount",
            "Latency",
            "Stall",
            "Idle",
            "Source",
        ])?;
        for (row, cost) in rows {
            let (text, source) =
                (att_model::spreadsheet_text(&row.text), att_model::spreadsheet_text(&row.source));
            table.serialize((
                row.pc.code_object,
                row.pc.address,
                text,
                cost.hits,
                cost.latency,
                cost.stall,
                cost.idle,
                source,
            ))?;
        }
        table.flush()
    };
    write().at("write", path)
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
