//! A table with each instruction's totals and no waves: a `code.json` or a stats CSV by itself.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use att_bundle::names::BundleName;
use att_model::{
    Code, CodeRow, CodeTable, DispatchInfo, Error, IoContext, Kernel, MemorySource, Pc, Result, RowTotal,
    Trace, parse_integer,
};

/// No listing comes near this, and the file is read whole.
const LARGEST: u64 = 512 << 20;
/// The columns that are read. The last may be absent.
const COLUMNS: [&str; 6] = ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Source"];

fn has_ending(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(wanted))
}

/// Whether the path is meant as such a table.
pub(crate) fn is_table(path: &Path) -> bool {
    path.is_file() && ["csv", "tsv", "json"].iter().any(|ending| has_ending(path, ending))
}

/// Reads a table. `info` is what else is known of its dispatch.
pub(crate) fn read(path: &Path, info: Option<DispatchInfo>) -> Result<MemorySource> {
    let (code, totals) =
        if has_ending(path, "json") { att_bundle::read_totals(path)? } else { read_csv(path)? };
    let info = info.unwrap_or_else(|| {
        let name = BundleName::of_companion(path).or_else(|| BundleName::of(path.parent()?));
        let mut labels = code.rows.iter().filter(|row| row.is_label());
        // With several functions, nothing says which was the kernel.
        let kernel = labels.next().filter(|_| labels.next().is_none());
        let kernel = kernel.map(|label| Kernel::named(label.text.trim_start_matches(';').trim()));
        let (agent, dispatch_id) = name.map_or((0, 0), |name| (name.agent, name.dispatch));
        DispatchInfo { kernel, ..DispatchInfo::numbered(agent, dispatch_id) }
    });
    Ok(MemorySource {
        trace: Trace { info, code, totals: Some(totals), ..Trace::default() },
        ..MemorySource::default()
    })
}

/// The error for a table whose hit counts are all zero, or that has no rows.
pub(crate) fn nothing_ran(path: &Path) -> Error {
    Code::BundleInvalid
        .error(format!("{} counts no executed instruction", path.display()))
        .hint("give the table of a dispatch that has waves, or the folder that holds it")
}

fn read_csv(path: &Path) -> Result<(Arc<CodeTable>, Vec<RowTotal>)> {
    let invalid = |cause: String| {
        Code::BundleInvalid
            .error(format!("{} is no table of statistics: {cause}", path.display()))
            .hint("give a stats_ui_output_*.csv as it was written, or the folder that holds it")
    };
    if fs::metadata(path).at("read", path)?.len() > LARGEST {
        return Err(invalid(format!("it has more than {} MiB", LARGEST >> 20)));
    }
    let bytes = fs::read(path).at("read", path)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    // A spreadsheet may have put a title above the header, and its own separator between the cells.
    let is_header = |line: &&str| line.to_ascii_lowercase().contains("hitcount");
    let header = text.lines().find(is_header).ok_or_else(|| invalid("it has no column Hitcount".into()))?;
    let separator = [b',', b';', b'\t', b'|']
        .into_iter()
        .max_by_key(|&byte| header.bytes().filter(|&it| it == byte).count());
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator.unwrap_or(b',')).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut records = reader.from_reader(text.as_bytes()).into_records().flatten();

    let position = |titles: &csv::StringRecord, name: &str| {
        titles.iter().position(|title| title.eq_ignore_ascii_case(name))
    };
    let titles = records.find(|record| position(record, "Hitcount").is_some()).unwrap_or_default();
    let columns = COLUMNS.map(|name| position(&titles, name));
    if let Some((name, _)) =
        COLUMNS.iter().zip(columns).take(COLUMNS.len() - 1).find(|(_, column)| column.is_none())
    {
        return Err(invalid(format!("it has no column {name}")));
    }
    let (mut code, mut totals) = (CodeTable::default(), Vec::new());
    for record in records {
        let cells = columns.map(|column| column.and_then(|column| record.get(column)).unwrap_or_default());
        let [object, address, instruction, hits, latency, source] = cells;
        // A blank row, one with sums or a note below the table, or the header again.
        if instruction.is_empty() || address.is_empty() || record == titles {
            continue;
        }
        let line = record.position().map_or(0, csv::Position::line);
        let number = |cell: &str| {
            whole_number(cell).ok_or_else(|| invalid(format!("`{cell}` in line {line} is no whole number")))
        };
        // We put this mark before text that a spreadsheet would run.
        let plain = |cell: &str| cell.trim_start_matches('\'').to_owned();
        let pc = Pc::new(number(object)?, number(address)?);
        code.rows.push(CodeRow {
            id: code.rows.len() as u32,
            pc,
            text: plain(instruction),
            source: plain(source),
        });
        totals.push(RowTotal { hits: number(hits)?, cycles: number(latency)? });
    }
    Ok((Arc::new(code), totals))
}

/// All columns hold whole numbers, so a mark before three digits groups them, and `.0` is padding.
fn whole_number(cell: &str) -> Option<u64> {
    let mut groups: Vec<&str> = cell.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    if groups.len() > 1 && matches!(groups.last(), Some(&("0" | "00"))) {
        groups.pop();
    }
    groups[1..].iter().all(|group| group.len() == 3).then(|| parse_integer(&groups.concat()).ok()).flatten()
}
