//! `code.json`: the listing, its sums, and the way from a wave file's row ids to its rows.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::names;
use att_model::{CodeIndex, CodeRow, CodeTable, MarkerLayout, Pc, Result, RowTotal};
use rustc_hash::FxHashMap;

use crate::json::{Scan, Scanner, parse_text_file};

/// Hit, Latency, Stall and Idle of a row.
pub(crate) type Sums = [i64; 4];

const COLUMNS: usize = 10;
/// Without Stall and Idle.
const PRERELEASE_COLUMNS: usize = 8;

/// The content of `code.json`.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    pub table: Arc<CodeTable>,
    /// One for each row.
    pub sums: Vec<Sums>,
    /// The rows have 8 columns.
    pub prerelease: bool,
    pub marker_names: BTreeMap<u64, String>,
    pub marker_layouts: BTreeMap<u64, MarkerLayout>,
    pub ids: RowIds,
}

impl Listing {
    pub fn read(folder: &Path) -> Result<Self> {
        parse_text_file(&folder.join(names::CODE), Self::parse)
    }

    pub fn parse(json: &mut Scanner<'_>) -> Scan<Self> {
        let (mut rows, mut listing) = (None, Self::default());
        let (mut has_header, mut short_rows) = (false, 0);
        json.object(|json, key| match key {
            "code" => {
                let rows = rows.get_or_insert_with(Vec::new);
                json.list(|json| {
                    let (row, sums, columns) = row(json)?;
                    short_rows += usize::from(columns < COLUMNS);
                    rows.push(row);
                    listing.sums.push(sums);
                    Ok(())
                })
            }
            "sqtt_funcmap" => json.list(|json| marker(json, &mut listing.marker_names)),
            "sqtt_funcmap_layout" => json.rows(|json, [object, bits, shift]| {
                let layout = listing.marker_layouts.entry(json.fit("code object", object)?).or_default();
                layout.clock_bits = json.fit("count of clock bits", bits)?;
                layout.clock_shift = json.fit("clock shift", shift)?;
                Ok(())
            }),
            "sqtt_funcmap_payloads" => json.rows(|json, [object, id, count]| {
                let layout = listing.marker_layouts.entry(json.fit("code object", object)?).or_default();
                layout.payloads.insert(json.fit("marker id", id)?, json.fit("payload count", count)?);
                Ok(())
            }),
            _ => {
                has_header |= key == "header";
                json.skip()
            }
        })?;
        let rows = json.required("code", rows)?;
        listing.prerelease = short_rows > 0;
        if listing.prerelease && (has_header || short_rows < rows.len()) {
            return Err(json.flaw(format!("{short_rows} of the code rows have fewer than {COLUMNS} columns")));
        }
        listing.ids = RowIds::new(&rows);
        listing.table = Arc::new(CodeTable { rows });
        Ok(listing)
    }

    /// The label of the kernel that most waves ran: the function whose `s_endpgm` was hit most.
    pub fn main_kernel(&self) -> Option<&CodeRow> {
        let mut functions: Vec<(&CodeRow, i64)> = Vec::new();
        for (row, [hits, ..]) in self.table.rows.iter().zip(&self.sums) {
            if row.is_label() {
                functions.push((row, 0));
            } else if let ("s_endpgm", Some((_, waves))) = (row.mnemonic(), functions.last_mut()) {
                *waves = waves.saturating_add(*hits);
            }
        }
        functions.into_iter().rev().max_by_key(|&(_, waves)| waves).map(|(label, _)| label)
    }
}

/// Reads a `code.json` by itself: the listing, with each row's totals.
pub fn read_totals(path: &Path) -> Result<(Arc<CodeTable>, Vec<RowTotal>)> {
    let listing = parse_text_file(path, Listing::parse)?;
    let count = |sum: i64| u64::try_from(sum).unwrap_or(0);
    let totals = listing
        .sums
        .iter()
        .map(|&[hits, latency, ..]| RowTotal { hits: count(hits), cycles: count(latency) });
    Ok((listing.table.clone(), totals.collect()))
}

/// The symbol that a label row names.
pub(crate) fn symbol(label: &CodeRow) -> &str {
    label.text.trim_start_matches(';').trim()
}

fn row(json: &mut Scanner<'_>) -> Scan<(CodeRow, Sums, usize)> {
    let (mut row, mut sums) = (CodeRow::default(), Sums::default());
    let columns = json.columns(COLUMNS, |json, column| {
        match column {
            0 => row.text = json.value()?,
            1 => json.skip()?,
            2 => row.id = json.integer().and_then(|id| json.fit("row id", id))?,
            3 => row.source = json.value()?,
            4 => row.pc.code_object = json.value()?,
            5 => row.pc.address = json.value()?,
            _ => sums[column - 6] = json.integer()?,
        }
        Ok(())
    })?;
    if columns != COLUMNS && columns != PRERELEASE_COLUMNS {
        return Err(json.flaw(format!("a code row has {columns} columns where {COLUMNS} are needed")));
    }
    Ok((row, sums, columns))
}

/// `[code object, marker id, kind, name, ...]`. Kernels are listed too, but write no marker.
fn marker(json: &mut Scanner<'_>, names: &mut BTreeMap<u64, String>) -> Scan {
    let (mut id, mut kind) = (0, String::new());
    json.columns(4, |json, column| {
        match column {
            0 => json.skip()?,
            1 => id = json.value()?,
            2 => kind = json.value()?,
            _ if kind == "K" => json.skip()?,
            _ => _ = names.entry(id).or_insert(json.value()?),
        }
        Ok(())
    })?;
    Ok(())
}

/// Finds the instruction row that an id names.
///
/// Label rows have ids too, but no instruction runs them. rocprofv3 numbers the rows of functions and
/// those outside any function separately, so two instructions can share an id.
#[derive(Debug, Default)]
pub(crate) struct RowIds {
    /// By id, for ids below about the number of rows that name one row.
    direct: Vec<CodeIndex>,
    /// The rows of all other ids, ascending by PC.
    others: FxHashMap<u32, Vec<(Pc, CodeIndex)>>,
}

impl RowIds {
    fn new(rows: &[CodeRow]) -> Self {
        let mut others: FxHashMap<u32, Vec<_>> = FxHashMap::default();
        for (index, row) in (0..).zip(rows).filter(|(_, row)| !row.is_label()) {
            others.entry(row.id).or_default().push((row.pc, CodeIndex(index)));
        }
        let mut direct = vec![CodeIndex::NONE; rows.len() + 1];
        others.retain(|&id, rows| {
            rows.sort_unstable();
            match (direct.get_mut(id as usize), rows.as_slice()) {
                (Some(place), &[(_, only)]) => *place = only,
                _ => return true,
            }
            false
        });
        Self { direct, others }
    }

    /// How many ids name more than one instruction.
    pub fn shared_ids(&self) -> usize {
        self.others.values().filter(|rows| rows.len() > 1).count()
    }

    /// The row for `id`, in a wave whose previous instruction was `previous`.
    #[inline]
    pub fn row(&self, id: u32, previous: CodeIndex, table: &CodeTable) -> CodeIndex {
        match self.direct.get(id as usize) {
            Some(&index) if index != CodeIndex::NONE => index,
            _ => self.nearest_row(id, table.row(previous)),
        }
    }

    /// Of several rows with one id, code most likely went on to the one nearest to where it was.
    #[cold]
    fn nearest_row(&self, id: u32, previous: Option<&CodeRow>) -> CodeIndex {
        let Some(rows) = self.others.get(&id) else { return CodeIndex::NONE };
        let from = previous.map_or(Pc::NULL, |row| row.pc);
        let split = rows.partition_point(|(pc, _)| *pc <= from);
        let neighbours = rows.get(split).into_iter().chain(rows[..split].last());
        let distance =
            |pc: Pc| (pc == from, pc.code_object != from.code_object, pc.address.abs_diff(from.address));
        neighbours.min_by_key(|(pc, _)| distance(*pc)).map_or(CodeIndex::NONE, |&(_, index)| index)
    }
}
