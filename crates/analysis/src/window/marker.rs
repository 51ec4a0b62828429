//! Finds the instruction that marks an iteration, and the wave in which to follow it.

use std::fmt;
use std::ops::ControlFlow;

use att_model::{Code, CodeIndex, CodeRow, CodeTable, Error, Pc, Result, Wave, WaveKey, WaveSource};
use regex::Regex;

/// How many of an ambiguous marker's matches are listed.
const MOST_LISTED: usize = 20;

/// Names the instruction that runs once in each iteration.
#[derive(Debug, Clone)]
pub enum Marker {
    /// By its address, in any code object.
    Address(u64),
    /// By its address and its code object.
    Pc(Pc),
    /// By its row id.
    CodeId(u64),
    /// By a pattern that its text contains.
    Text(Regex),
}

impl Marker {
    fn matches(&self, row: &CodeRow) -> bool {
        !row.is_label()
            && match self {
                Self::Address(address) => row.pc.address == *address,
                Self::Pc(pc) => row.pc == *pc,
                Self::CodeId(id) => u64::from(row.id) == *id,
                Self::Text(pattern) => pattern.is_match(&row.text),
            }
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) | Self::Pc(Pc { address, .. }) => write!(out, "the address {address:#x}"),
            Self::CodeId(id) => write!(out, "the row id {id}"),
            Self::Text(pattern) => write!(out, "the pattern `{pattern}`"),
        }
    }
}

/// A marker's row, and a wave that ran it.
#[derive(Debug, Clone)]
pub struct Located {
    pub(super) index: CodeIndex,
    pub(super) row: CodeRow,
    pub(super) wave: Wave,
}

impl Located {
    /// Looks in the `wanted` wave, or else takes the lowest that holds the marker.
    pub fn in_source(source: &dyn WaveSource, marker: &Marker, wanted: Option<WaveKey>) -> Result<Self> {
        let mut search = Search::new(marker, wanted);
        let trace = source.stream(&mut |table, wave| {
            search.add_rows(table);
            search.offer(wave);
            ControlFlow::Continue(())
        })?;
        search.finish(&trace.code)
    }

    /// As [`Self::in_source`] for waves that can be read one by one, reading no more of them than it must.
    /// `keys` are ascending, and `read` is given a position among them.
    pub fn among(
        code: &CodeTable,
        keys: &[WaveKey],
        read: impl Fn(usize, &mut Wave) -> Result<()>,
        marker: &Marker,
        wanted: Option<WaveKey>,
    ) -> Result<Self> {
        let mut search = Search::new(marker, wanted);
        search.add_rows(code);
        search.lowest = keys.first().copied();
        let mut wave = Wave::default();
        for (position, &key) in keys.iter().enumerate() {
            if search.matches.len() == 1 && search.would_take(key) {
                read(position, &mut wave)?;
                search.offer(&mut wave);
            }
        }
        search.finish(code)
    }
}

/// A raw trace's code table grows with its waves, so rows and waves are searched in step.
struct Search<'a> {
    marker: &'a Marker,
    wanted: Option<WaveKey>,
    rows_seen: usize,
    matches: Vec<CodeIndex>,
    lowest: Option<WaveKey>,
    best: Option<Wave>,
}

impl<'a> Search<'a> {
    fn new(marker: &'a Marker, wanted: Option<WaveKey>) -> Self {
        Self { marker, wanted, rows_seen: 0, matches: Vec::new(), lowest: None, best: None }
    }

    fn add_rows(&mut self, table: &CodeTable) {
        let new = table.rows.iter().enumerate().skip(self.rows_seen);
        self.matches.extend(
            new.filter(|(_, row)| self.marker.matches(row)).map(|(index, _)| CodeIndex(index as u32)),
        );
        self.rows_seen = self.rows_seen.max(table.rows.len());
    }

    fn would_take(&self, key: WaveKey) -> bool {
        self.wanted.is_none_or(|wanted| wanted == key) && self.best.as_ref().is_none_or(|best| key < best.key)
    }

    fn offer(&mut self, wave: &mut Wave) {
        self.lowest = Some(self.lowest.map_or(wave.key, |lowest| lowest.min(wave.key)));
        if self.would_take(wave.key) && (self.wanted.is_some() || self.is_in(wave)) {
            self.best = Some(std::mem::take(wave));
        }
    }

    fn is_in(&self, wave: &Wave) -> bool {
        self.matches.first().is_some_and(|&index| wave.instructions.iter().any(|record| record.code == index))
    }

    fn finish(mut self, table: &CodeTable) -> Result<Located> {
        self.add_rows(table);
        let Some(lowest) = self.lowest else {
            return Err(Code::NoWaves
                .error("the dispatch has no wave")
                .hint("`att-launch validate` tells why"));
        };
        let rows: Vec<_> =
            self.matches.iter().filter_map(|&index| Some((index, table.row(index)?))).collect();
        let &[(index, row)] = &rows[..] else { return Err(self.not_one(&rows)) };
        let ran = self.best.as_ref().is_some_and(|wave| self.is_in(wave));
        let never_ran = |who: String| Code::MarkerNotFound.error(format!("{who} {}", describe(row)));
        match (self.best, self.wanted) {
            (Some(wave), _) if ran => Ok(Located { index, row: row.clone(), wave }),
            (Some(wave), _) => Err(never_ran(format!("{} never ran", wave.key))
                .hint("leave out --wave to take the first that did")),
            (None, None) => {
                Err(never_ran("no wave ran".into()).hint("give no marker to take the hot loop's header"))
            }
            (None, Some(wanted)) => Err(Code::WaveNotFound.error(format!("there is no wave {wanted}")).hint(
                format!("the lowest is {lowest}; leave out --wave to take the first that ran the marker"),
            )),
        }
    }

    fn not_one(&self, rows: &[(CodeIndex, &CodeRow)]) -> Error {
        let message = format!(
            "the marker must match exactly one instruction, but {} matches {}",
            self.marker,
            rows.len()
        );
        if rows.is_empty() {
            let hint =
                "addresses and ids are those of code.json; give no marker to take the hot loop's header";
            return Code::MarkerNotFound.error(message).hint(hint);
        }
        let listed: String =
            rows.iter().take(MOST_LISTED).map(|(_, row)| format!("\n{}", describe(row))).collect();
        Code::MarkerAmbiguous
            .error(format!("{message}:{listed}"))
            .hint("choose one with --code-id or --loop-pc")
    }
}

fn describe(row: &CodeRow) -> String {
    format!("row {} at {:#x}: {}", row.id, row.pc.address, row.text)
}
