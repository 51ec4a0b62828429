//! The code table of one dispatch, grown by several engines at once.
//!
//! Rows stand in the order in which they are first met when the engines are read one after another.
//! A row that exists has its final index, whoever asks. So an engine runs freely while it meets only
//! such rows, and waits for the engines before it only when it would add one.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use att_model::names;
use att_model::{CodeIndex, CodeRow, CodeTable, Error, Pc, lock};
use att_rocm::{CodeFault, Function, ProcessCode};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct Listing {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    table: Arc<CodeTable>,
    rows: FxHashMap<Pc, CodeIndex>,
    labelled: FxHashSet<Pc>,
    finished: Vec<bool>,
    no_disassembler: Option<Error>,
}

/// One engine's right to use the listing. Dropping it lets the later engines add rows.
pub(crate) struct Turn<'a> {
    listing: &'a Listing,
    position: usize,
}

impl Listing {
    pub fn new(engines: usize) -> Self {
        Self {
            state: Mutex::new(State { finished: vec![false; engines], ..State::default() }),
            changed: Condvar::new(),
        }
    }

    /// Engines must start in order, each on a thread that runs it to its end.
    pub fn turn(&self, position: usize) -> Turn<'_> {
        Turn { listing: self, position }
    }

    pub fn table(&self) -> Arc<CodeTable> {
        lock(&self.state).table.clone()
    }

    /// Fails if rows are lacking for want of a disassembler. The capture may have the text of only those that ran.
    pub fn check_whole(&self) -> Result<(), Error> {
        lock(&self.state).no_disassembler.clone().map_or(Ok(()), Err)
    }
}

impl Turn<'_> {
    /// The row that is listed as `shown`, whose code lies at `placed`.
    pub fn row(&self, shown: Pc, placed: Pc, code: &ProcessCode) -> CodeIndex {
        let Listing { state, changed } = self.listing;
        let must_wait = |state: &mut State| {
            !state.rows.contains_key(&shown) && state.finished[..self.position].contains(&false)
        };
        let mut state = changed.wait_while(lock(state), must_wait).unwrap_or_else(PoisonError::into_inner);
        if !state.rows.contains_key(&shown) {
            let function =
                code.object(shown.code_object).ok().and_then(|object| object.function_at(shown.address));
            function.into_iter().for_each(|function| state.add_function(shown.code_object, function, code));
            state.add_instruction(shown, placed, code);
            changed.notify_all();
        }
        state.rows.get(&shown).copied().unwrap_or(CodeIndex::NONE)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.listing.state).finished[self.position] = true;
        self.listing.changed.notify_all();
    }
}

impl State {
    /// Adds a label and every instruction, executed or not, as far as they disassemble.
    fn add_function(&mut self, code_object: u64, function: &Function, code: &ProcessCode) {
        let mut pc = Pc::new(code_object, function.range.start);
        if self.labelled.insert(pc) {
            self.push(
                pc,
                format!("; {}", function.name),
                names::try_demangle(&function.name).unwrap_or_default(),
            );
            while let Some(size) =
                function.range.contains(&pc.address).then(|| self.add_instruction(pc, pc, code)).flatten()
            {
                pc.address += u64::from(size);
            }
        }
    }

    /// Returns the instruction's size.
    fn add_instruction(&mut self, shown: Pc, placed: Pc, code: &ProcessCode) -> Option<u32> {
        let line = code.line(placed);
        if let Err(CodeFault::NoDisassembler(error)) = &line {
            self.no_disassembler = Some(error.clone());
        }
        let (text, size) = line.ok()?;
        if !self.rows.contains_key(&shown) {
            let source = code.object(placed.code_object).ok()?.source_comment(placed.address);
            let index = self.push(shown, text.to_string(), source);
            self.rows.insert(shown, index);
        }
        Some(size)
    }

    fn push(&mut self, pc: Pc, text: String, source: String) -> CodeIndex {
        let rows = &mut Arc::make_mut(&mut self.table).rows;
        // Id 0 also stands for "no PC", so only a label may have it.
        let id = rows.last().map_or(u32::from(!text.starts_with(';')), |last| last.id + 1);
        rows.push(CodeRow { id, pc, text, source });
        CodeIndex(rows.len() as u32 - 1)
    }
}
