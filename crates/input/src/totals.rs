//! A table with each instruction's totals and no waves: a `code.json` or a stats CSV by itself.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use att_bundle::names::BundleName;
use att_model::{
    Code, CodeRow, CodeTable, DispatchInfo, Error, IoContext, Kernel, MemorySource, Pc, Result, RowTotal,
    Trace,
};

use crate::sheet::{Sheet, whole_number};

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
    if fs::metadata(path).at("read", path)?.len() == 0 {
        let message = format!("{} is empty", path.display());
        return Err(Code::BundleInvalid
            .error(message)
            .hint("copy it again; if the profiler was killed, run it again"));
    }
    let (code, totals) = if has_ending(path, "json") { read_json(path)? } else { read_csv(path)? };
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

/// A damaged `results.json` ends here too, as its start does not tell what it is.
fn read_json(path: &Path) -> Result<(Arc<CodeTable>, Vec<RowTotal>)> {
    att_bundle::read_totals(path).map_err(|error| match error.is_any(&[Code::BundleInvalid]) {
        true => error
            .hint("give a bundle's code.json or rocprofv3's results.json as it was written, or its folder"),
        false => error,
    })
}

fn read_csv(path: &Path) -> Result<(Arc<CodeTable>, Vec<RowTotal>)> {
    let invalid = |cause: String| {
        Code::BundleInvalid.error(format!("{} is no table of statistics: {cause}", path.display())).hint(
            "give a stats_ui_output_*.csv or one of rocprofv3's tables as it was written, or its folder",
        )
    };
    if fs::metadata(path).at("read", path)?.len() > LARGEST {
        return Err(invalid(format!("it has more than {} MiB", LARGEST >> 20)));
    }
    let file = fs::File::open(path).at("read", path)?;
    let sheet = Sheet::open(file, |header| header.has("Hitcount")).at("read", path)?;
    let mut sheet = sheet.ok_or_else(|| invalid("it has no column Hitcount".into()))?;
    let columns = COLUMNS.map(|name| sheet.header.column(name));
    if let Some((name, _)) =
        COLUMNS.iter().zip(columns).take(COLUMNS.len() - 1).find(|(_, column)| column.is_none())
    {
        return Err(invalid(format!("it has no column {name}")));
    }
    let (mut code, mut totals) = (CodeTable::default(), Vec::new());
    while let Some(row) = sheet.next_row().at("read", path)? {
        let [object, address, instruction, hits, latency, source] = columns.map(|column| row.text(column));
        // A row with sums, or a note below the table.
        if instruction.is_empty() || address.is_empty() {
            continue;
        }
        let line = row.line;
        let number = |cell: &str| {
            whole_number(cell).ok_or_else(|| invalid(format!("`{cell}` in line {line} is no whole number")))
        };
        let pc = Pc::new(number(object)?, number(address)?);
        code.rows.push(CodeRow {
            id: code.rows.len() as u32,
            pc,
            text: instruction.to_owned(),
            source: source.to_owned(),
        });
        totals.push(RowTotal { hits: number(hits)?, cycles: number(latency)? });
    }
    Ok((Arc::new(code), totals))
}
