//! The text of the source lines that a dispatch's code came from.

use std::collections::BTreeMap;

use crate::walk::Dispatch;

/// For each row of the code table, its innermost frame's line, trimmed, if the trace kept that file.
pub fn of(dispatch: &Dispatch<'_>) -> Vec<Option<String>> {
    let mut files: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    let read = |path| {
        let text = dispatch.source.source_text(path).unwrap_or_default();
        text.trim_start_matches('\u{feff}')
            .lines()
            .map(|line| line.trim().chars().take(LONGEST).collect())
            .collect()
    };
    let lines = dispatch.code.rows.iter().map(|row| {
        let frame = row.frames().next()?;
        let index = frame.line? as usize - 1;
        files.entry(frame.path).or_insert_with(|| read(frame.path)).get(index).cloned()
    });
    lines.collect()
}

/// Generated code can have a whole program on one line, and every row of it holds a copy.
const LONGEST: usize = 500;
