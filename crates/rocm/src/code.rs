//! All the code of one traced process, disassembled on demand and only once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use att_model::{Disassembly, Error, Pc, Result, lock};
use rustc_hash::FxHashMap;

use crate::CodeObject;
use crate::disassembler::{self, Disassembler};

/// An instruction's text and size.
pub type Line = (Arc<str>, u32);

/// The file of a code object.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CodeFile {
    /// Where it lies.
    pub path: PathBuf,
    /// The chip in its name.
    pub gfx_target: Option<String>,
}

/// Why a PC has no instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CodeFault {
    /// It is absolute, and in no code object whose load address is known.
    Unplaced(u64),
    /// The code object with this id has no file.
    Missing(u64),
    /// The file is of no use.
    Unusable(Error),
    /// The file has no code there.
    NoCode(Pc),
    /// The disassembler does not know the bytes there.
    Unreadable(Pc),
    /// This machine cannot disassemble for that chip.
    NoDisassembler(Error),
}

#[derive(Default)]
struct Lines {
    known: FxHashMap<Pc, Option<Line>>,
    disassemblers: BTreeMap<String, Result<Box<dyn Disassembler>>>,
}

/// The code objects of a process, for any number of threads.
pub struct ProcessCode {
    objects: BTreeMap<u64, (CodeFile, OnceLock<Result<CodeObject>>)>,
    application_rocm: Option<PathBuf>,
    lines: Mutex<Lines>,
}

impl ProcessCode {
    /// Opens nothing yet. `application_rocm` is the first place to look for comgr.
    pub fn new(files: impl IntoIterator<Item = (u64, CodeFile)>, application_rocm: Option<PathBuf>) -> Self {
        let objects = files.into_iter().map(|(id, file)| (id, (file, OnceLock::new()))).collect();
        Self { objects, application_rocm, lines: Mutex::default() }
    }

    /// The code object with that id.
    pub fn object(&self, id: u64) -> Result<&CodeObject, CodeFault> {
        let (file, object) = self.objects.get(&id).ok_or(CodeFault::Missing(id))?;
        let object = object.get_or_init(|| CodeObject::open(&file.path, file.gfx_target.as_deref()));
        object.as_ref().map_err(|error| CodeFault::Unusable(error.clone()))
    }

    /// The instruction at a PC within a code object.
    pub fn line(&self, pc: Pc) -> Result<Line, CodeFault> {
        let object = self.object(pc.code_object)?;
        let code = object.code_at(pc.address).ok_or(CodeFault::NoCode(pc))?;
        let Lines { known, disassemblers } = &mut *lock(&self.lines);
        if let Some(line) = known.get(&pc) {
            return line.clone().ok_or(CodeFault::Unreadable(pc));
        }
        let disassembler =
            self.disassembler(disassemblers, object.chip()).map_err(CodeFault::NoDisassembler)?;
        let line = disassembler.instruction(code).map(|(text, size)| (text.into(), size));
        known.entry(pc).or_insert(line).clone().ok_or(CodeFault::Unreadable(pc))
    }

    /// Loads the disassembler for `chip` now, so that a spare thread can bear that wait.
    pub fn prepare(&self, chip: &str) {
        let _ = self.disassembler(&mut lock(&self.lines).disassemblers, chip);
    }

    fn disassembler<'a>(
        &self,
        known: &'a mut BTreeMap<String, Result<Box<dyn Disassembler>>>,
        chip: &str,
    ) -> Result<&'a mut Box<dyn Disassembler>> {
        let entry = known
            .entry(chip.to_owned())
            .or_insert_with(|| disassembler::create(self.application_rocm.as_deref(), chip));
        entry.as_mut().map_err(|error| error.clone())
    }
}

/// Serves a decoder the code of one trace, and remembers what it could not serve.
pub struct CodeReader<'a> {
    code: &'a ProcessCode,
    place: &'a dyn Fn(Pc) -> Pc,
    gfxip: Option<u8>,
    current: Option<Line>,
    /// The first fault of each kind.
    pub faults: Vec<CodeFault>,
    /// The ids of the code objects that it served, as first met.
    pub entered: Vec<u64>,
}

impl<'a> CodeReader<'a> {
    /// For a trace of that architecture. `place` turns an absolute PC into one within a code object, if it can.
    pub fn new(code: &'a ProcessCode, gfxip: Option<u8>, place: &'a dyn Fn(Pc) -> Pc) -> Self {
        Self { code, place, gfxip, current: None, faults: Vec::new(), entered: Vec::new() }
    }

    fn read(&mut self, pc: Pc) -> Result<Line, CodeFault> {
        let pc = (self.place)(pc);
        if pc.code_object == 0 {
            return Err(CodeFault::Unplaced(pc.address));
        }
        let object = self.code.object(pc.code_object)?;
        if let Some(gfxip) = self.gfxip.filter(|&gfxip| att_model::gfxip(object.chip()) != Some(gfxip)) {
            let cause = format!("holds {} code, but the trace is from a gfx{gfxip} GPU", object.chip());
            return Err(CodeFault::Unusable(crate::object::wrong(object.path(), &cause)));
        }
        if !self.entered.contains(&pc.code_object) {
            self.entered.push(pc.code_object);
        }
        self.code.line(pc)
    }
}

impl Disassembly for CodeReader<'_> {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        match self.read(pc) {
            Ok(line) => Some(self.current.insert(line)).map(|(text, size)| (&**text, *size)),
            Err(fault) => {
                let kind = std::mem::discriminant(&fault);
                if pc != Pc::NULL && self.faults.iter().all(|known| std::mem::discriminant(known) != kind) {
                    self.faults.push(fault);
                }
                None
            }
        }
    }
}
