//! A wave file.

use att_model::{Category, CodeIndex, Instruction, StateSpan, Wave, WaveState};

use super::code::Listing;
use crate::json::{Scan, Scanner};

/// What a wave file holds beyond its [`Wave`], for validation.
#[derive(Debug, Default)]
pub(crate) struct WaveExtras {
    pub id: i64,
    /// `num_insts`.
    pub stated_instructions: Option<i64>,
    /// The keys that every writer gives and that this file lacks. The viewer loads it all the same.
    pub absent_keys: Vec<&'static str>,
    /// The first row id, 0 apart, that names no instruction in `code.json`.
    pub unknown_id: Option<u32>,
}

/// Reads a wave file into `wave`, reusing its buffers. The key is left for the caller to set.
pub(crate) fn parse(json: &mut Scanner<'_>, listing: &Listing, wave: &mut Wave) -> Scan<WaveExtras> {
    let Wave { mut instructions, mut timeline, .. } = std::mem::take(wave);
    instructions.clear();
    timeline.clear();
    *wave = Wave { instructions, timeline, ..Wave::default() };
    let (mut extras, mut stated_instructions) = (None, None);
    json.object(|json, key| match key {
        "wave" => body(json, listing, wave).map(|found| extras = Some(found)),
        "num_insts" => json.integer().map(|count| stated_instructions = Some(count)),
        _ => json.skip(),
    })?;
    Ok(WaveExtras { stated_instructions, ..json.required("wave", extras)? })
}

fn body(json: &mut Scanner<'_>, listing: &Listing, wave: &mut Wave) -> Scan<WaveExtras> {
    let mut absent_keys = vec!["cu", "instructions", "timeline", "waitcnt"];
    let (mut id, mut begin, mut end) = (None, None, None);
    let mut rows = RowFinder { listing, unknown_id: None };
    json.object(|json, key| {
        absent_keys.retain(|absent| *absent != key);
        match key {
            "id" => id = Some(json.integer()?),
            "begin" => begin = Some(json.integer()?),
            "end" => end = Some(json.integer()?),
            "cu" => wave.cu = json.value()?,
            "instructions" => instructions(json, &mut rows, &mut wave.instructions)?,
            "timeline" => timeline(json, &mut wave.timeline)?,
            "waitcnt" => waits(json, &mut rows)?,
            _ => json.skip()?,
        }
        Ok(())
    })?;
    let id = json.required("id", id)?;
    wave.begin = json.clock(json.required("begin", begin)?)?;
    wave.end = json.clock(json.required("end", end)?)?;
    Ok(WaveExtras { id, stated_instructions: None, absent_keys, unknown_id: rows.unknown_id })
}

struct RowFinder<'a> {
    listing: &'a Listing,
    unknown_id: Option<u32>,
}

impl RowFinder<'_> {
    #[inline]
    fn find(&mut self, json: &Scanner<'_>, id: i64, previous: CodeIndex) -> Scan<CodeIndex> {
        let id = json.fit("row id", id)?;
        let row = self.listing.ids.row(id, previous, &self.listing.table);
        if row == CodeIndex::NONE && id != 0 {
            self.unknown_id.get_or_insert(id);
        }
        Ok(row)
    }
}

fn instructions(json: &mut Scanner<'_>, rows: &mut RowFinder<'_>, out: &mut Vec<Instruction>) -> Scan {
    let mut code = CodeIndex::NONE;
    json.rows(|json, [time, category, stall, duration, id]| {
        code = rows.find(json, id, code)?;
        out.push(Instruction {
            time: json.clock(time)?,
            duration: json.fit("duration", duration)?,
            stall: json.fit("stall", stall)?,
            code,
            category: Category(json.fit("category", category)?),
        });
        Ok(())
    })
}

fn timeline(json: &mut Scanner<'_>, out: &mut Vec<StateSpan>) -> Scan {
    json.rows(|json, [state, duration]| {
        out.push(StateSpan {
            state: WaveState(json.fit("state", state)?),
            duration: json.fit("duration", duration)?,
        });
        Ok(())
    })
}

/// Only checks the `waitcnt` lists: they misread some operands, so analyses work waits out anew.
fn waits(json: &mut Scanner<'_>, rows: &mut RowFinder<'_>) -> Scan {
    let mut check = |json: &Scanner<'_>, id| rows.find(json, id, CodeIndex::NONE).map(|_| ());
    json.list(|json| {
        let found = json.columns(2, |json, column| match column {
            0 => json.integer().and_then(|id| check(json, id)),
            _ => json.rows(|json, [id, _]| check(json, id)),
        })?;
        if found == 2 { Ok(()) } else { Err(json.flaw("a `waitcnt` entry must be [row id, list]")) }
    })
}
