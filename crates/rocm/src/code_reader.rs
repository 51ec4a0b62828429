//! A process's code as a decoder asks for it.

use att_model::{Disassembly, Pc, Result};

use crate::code::{CodeFault, Line, ProcessCode};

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
