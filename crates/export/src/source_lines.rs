//! The text of the source lines that a dispatch's code came from.

use std::collections::BTreeMap;

use att_model::quotable_lines;

use crate::walk::Dispatch;

/// Characters of a line that are kept, since each row of the code holds its own copy.
const LONGEST: usize = 500;

/// For each row of the code table, its innermost frame's line, trimmed, if the trace kept that file.
pub fn of(dispatch: &Dispatch<'_>) -> Vec<Option<String>> {
    let mut files: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    let lines = dispatch.code.rows.iter().map(|row| {
        let frame = row.frames().next()?;
        let index = frame.line? as usize - 1;
        let file = files.entry(frame.path).or_insert_with(|| {
            quotable_lines(&dispatch.source.source_text(frame.path).unwrap_or_default(), LONGEST)
        });
        file.get(index).cloned()
    });
    lines.collect()
}
