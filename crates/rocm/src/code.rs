//! All the code of one traced process, as text: from what its capture kept, or else disassembled on demand and only once.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use att_model::{Error, Pc, Result, lock};
use rustc_hash::FxHashMap;

use crate::disassembler::{self, Disassembler};
use crate::{CodeObject, KeptText};

/// Decoders differ in how far they read past the last instruction that ran.
const LOOKAHEAD_BYTES: u64 = 128;
/// Instructions start at multiples of this.
const WORD: u64 = 4;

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
    kept_file: Option<PathBuf>,
    kept: OnceLock<Result<KeptText>>,
    lines: Mutex<Lines>,
}

impl ProcessCode {
    /// Opens nothing yet. `application_rocm` is the first place to look for comgr.
    pub fn new(files: impl IntoIterator<Item = (u64, CodeFile)>, application_rocm: Option<PathBuf>) -> Self {
        let objects = files.into_iter().map(|(id, file)| (id, (file, OnceLock::new()))).collect();
        Self { objects, application_rocm, kept_file: None, kept: OnceLock::new(), lines: Mutex::default() }
    }

    /// Asks a disassembler only for what that file of [`KeptText`] lacks. The file need not exist.
    #[must_use]
    pub fn with_kept_text(self, file: PathBuf) -> Self {
        Self { kept_file: Some(file), ..self }
    }

    /// What that file holds.
    pub fn kept_text(&self) -> Result<&KeptText, &Error> {
        let read = || self.kept_file.as_deref().map_or_else(|| Ok(KeptText::default()), KeptText::read);
        self.kept.get_or_init(read).as_ref()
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
        let (chip, kept) = (object.chip(), self.kept_text().ok());
        let line = match kept.and_then(|kept| kept.instruction(chip, code)) {
            Some((text, size)) => Some((text.into(), size)),
            // This machine's disassembler may know bytes that the capture's did not.
            None => match self.disassembler(disassemblers, chip) {
                Ok(disassembler) => disassembler.instruction(code).map(|(text, size)| (text.into(), size)),
                Err(_) if kept.is_some_and(|kept| kept.is_unreadable(chip, code)) => None,
                Err(error) => return Err(CodeFault::NoDisassembler(error)),
            },
        };
        known.entry(pc).or_insert(line).clone().ok_or(CodeFault::Unreadable(pc))
    }

    /// Reads the instructions at those addresses of a code object. It fails only for want of a disassembler.
    pub fn read_range(&self, id: u64, addresses: Range<u64>) -> Result<()> {
        let mut address = addresses.start;
        while address < addresses.end {
            address = address.saturating_add(match self.line(Pc::new(id, address)) {
                Ok((_, size)) => size.into(),
                Err(CodeFault::Unreadable(_)) => WORD,
                Err(CodeFault::NoDisassembler(error)) => return Err(error),
                Err(_) => break,
            });
        }
        Ok(())
    }

    /// After a trace was decoded, reads what another reading of it may ask for: the whole of each function
    /// that was entered, and the lines after the last that ran.
    pub fn read_around(&self) -> Result<()> {
        let (mut functions, mut ends) = (BTreeSet::new(), Vec::new());
        {
            let known = &lock(&self.lines).known;
            for (pc, line) in known {
                let (Ok(object), Some((_, size))) = (self.object(pc.code_object), line) else { continue };
                let function = object.function_at(pc.address);
                functions.extend(function.map(|it| (pc.code_object, it.range.start, it.range.end)));
                let next = Pc { address: pc.address.saturating_add((*size).into()), ..*pc };
                ends.extend((!known.contains_key(&next)).then_some(next));
            }
        }
        for Pc { code_object, address } in ends {
            // The decoder did without these, so their lack is no failure.
            let _ = self.read_range(code_object, address..address.saturating_add(LOOKAHEAD_BYTES));
        }
        functions.into_iter().try_for_each(|(id, start, end)| self.read_range(id, start..end))
    }

    /// The text of all that was read so far.
    pub fn text(&self) -> KeptText {
        let mut kept = KeptText::default();
        for (pc, line) in &lock(&self.lines).known {
            let Ok(object) = self.object(pc.code_object) else { continue };
            let code = object.code_at(pc.address).unwrap_or_default();
            match line {
                Some((text, size)) => {
                    kept.insert(object.chip(), &code[..code.len().min(*size as usize)], text)
                }
                None => kept.insert_unreadable(object.chip(), code),
            }
        }
        kept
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
        let entry = known.entry(chip.to_owned()).or_insert_with(|| {
            disassembler::create(self.application_rocm.as_deref(), chip).map_err(|mut error| {
                if let Err(damage) = self.kept_text() {
                    error.message = format!("{}, and {}", damage.message, error.message);
                }
                error
            })
        });
        entry.as_mut().map_err(|error| error.clone())
    }
}
