//! LLVM's disassembler.

use std::ffi::{CStr, CString};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Mutex;

use crate::search_path::version_numbers;
use att_sys::llvm::{LLVMDisasmContextRef, Llvm as Functions};

use super::interface::{Disassembler, LONGEST_INSTRUCTION};
use crate::Mapping;

/// Opens a library, unless it is too old for `chip`. Returns it with its version.
pub(super) fn open(path: &Path, chip: Option<&str>) -> Result<(Functions, String), String> {
    // By its name first, which spares the process a second LLVM.
    let named = version_numbers(&path.canonicalize().map_err(|cause| cause.to_string())?).first().copied();
    if let Some((chip, major)) = chip.zip(named) {
        judge(path, major, chip)?;
    }
    // SAFETY: the file is named as LLVM, and lies where the system or the user keeps libraries.
    let functions = unsafe { Functions::open(path) }.map_err(|cause| cause.to_string())?;
    let reported = functions.get_version.map(|get_version| {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: three valid places for the result.
        unsafe { get_version(&mut major, &mut minor, &mut patch) };
        (major, format!("{major}.{minor}.{patch}"))
    });
    let (major, version) =
        reported.or(named.map(|major| (major, major.to_string()))).ok_or("its version is unknown")?;
    if let Some(chip) = chip.filter(|_| named != Some(major)) {
        judge(path, major, chip)?;
    }
    static REGISTRY: Mutex<()> = Mutex::new(());
    let _alone = REGISTRY.lock();
    // SAFETY: these may be called repeatedly, but not at the same time.
    unsafe {
        (functions.initialize_target_info)();
        (functions.initialize_target_mc)();
        (functions.initialize_disassembler)();
    }
    Ok((functions, version))
}

/// An LLVM that does not know a chip aborts the process when asked for it.
fn judge(path: &Path, major: u32, chip: &str) -> Result<(), String> {
    match att_model::Chip::first_llvm(chip) {
        Some(needed) if major < needed => {
            Err(format!("LLVM {major} is too old for {chip}, which needs {needed}"))
        }
        Some(_) => Ok(()),
        // A chip that is newer than our table: a library that knows it holds its name.
        None => {
            let library = Mapping::open(path).map_err(|error| error.message)?;
            let known = att_model::gfxip(chip) >= Some(9)
                && memchr::memmem::find(&library, format!("\0{chip}\0").as_bytes()).is_some();
            known.then_some(()).ok_or_else(|| format!("LLVM {major} does not know {chip}"))
        }
    }
}

pub(super) struct Llvm {
    functions: Functions,
    context: LLVMDisasmContextRef,
}

// SAFETY: a context is tied to no thread, and `&mut self` keeps its uses apart.
unsafe impl Send for Llvm {}

impl Llvm {
    pub fn new(functions: Functions, chip: &str) -> Option<Self> {
        let chip = CString::new(chip).ok()?;
        // SAFETY: both strings end in a zero, and `open` has judged the chip.
        let context = unsafe {
            (functions.create_disasm_cpu)(
                c"amdgcn-amd-amdhsa".as_ptr(),
                chip.as_ptr(),
                null_mut(),
                0,
                None,
                None,
            )
        };
        (!context.is_null()).then(|| Self { functions, context })
    }
}

impl Disassembler for Llvm {
    fn instruction(&mut self, code: &[u8]) -> Option<(String, u32)> {
        let (code, mut text) = (&code[..code.len().min(LONGEST_INSTRUCTION)], [0_u8; 1024]);
        // SAFETY: LLVM only reads `code`, and writes at most `text.len()` bytes.
        let size = unsafe {
            (self.functions.disasm_instruction)(
                self.context,
                code.as_ptr().cast_mut(),
                code.len() as u64,
                0,
                text.as_mut_ptr().cast(),
                text.len(),
            )
        };
        let text = CStr::from_bytes_until_nul(&text).ok().filter(|_| size > 0)?;
        Some((text.to_string_lossy().trim().to_owned(), size as u32))
    }
}

impl Drop for Llvm {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and is not used again.
        unsafe { (self.functions.disasm_dispose)(self.context) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn age_is_judged_by_the_table_or_else_by_the_librarys_strings() {
        let folder = att_testkit::scratch();
        let library = folder.path().join("libLLVM.so.30");
        std::fs::write(&library, b"x\0gfx1310\0").unwrap();
        assert_eq!(
            judge(&library, 19, "gfx950").unwrap_err(),
            "LLVM 19 is too old for gfx950, which needs 20"
        );
        assert_eq!(judge(&library, 20, "gfx950"), Ok(()));
        assert_eq!(judge(&library, 30, "gfx1310"), Ok(()));
        assert_eq!(judge(&library, 30, "gfx1311").unwrap_err(), "LLVM 30 does not know gfx1311");
    }
}
