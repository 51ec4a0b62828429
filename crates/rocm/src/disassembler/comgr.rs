//! The disassembler of ROCm's code object manager.

use std::ffi::{CString, c_char, c_void};
use std::path::Path;

use att_sys::comgr::{AMD_COMGR_STATUS_SUCCESS, Comgr as Functions, amd_comgr_disassembly_info_t};

use super::interface::Disassembler;

/// Opens a library. Returns it with its version.
pub(super) fn open(path: &Path) -> Result<(Functions, String), String> {
    // SAFETY: the file is named as comgr, and lies where the system or the user keeps libraries.
    let functions = unsafe { Functions::open(path) }.map_err(|cause| cause.to_string())?;
    let (mut major, mut minor) = (0, 0);
    // SAFETY: two valid places for the result.
    unsafe { (functions.get_version)(&mut major, &mut minor) };
    Ok((functions, format!("{major}.{minor}")))
}

pub(super) struct Comgr {
    functions: Functions,
    info: amd_comgr_disassembly_info_t,
}

/// What the callbacks of one call share.
struct Exchange<'a> {
    code: &'a [u8],
    text: Option<String>,
}

impl Comgr {
    /// Fails for a chip that this comgr does not know.
    pub fn new(functions: Functions, chip: &str) -> Option<Self> {
        let (isa, mut info) = (CString::new(format!("amdgcn-amd-amdhsa--{chip}")).ok()?, Default::default());
        // SAFETY: the name ends in a zero, and the callbacks have the declared types.
        let status = unsafe {
            (functions.create_disassembly_info)(
                isa.as_ptr(),
                Some(read),
                Some(print),
                Some(annotate),
                &mut info,
            )
        };
        (status == AMD_COMGR_STATUS_SUCCESS).then(|| Self { functions, info })
    }
}

impl Disassembler for Comgr {
    fn instruction(&mut self, code: &[u8]) -> Option<(String, u32)> {
        let (mut exchange, mut size) = (Exchange { code, text: None }, 0);
        // SAFETY: `exchange` outlives the call, which is the only time that the callbacks run.
        let status = unsafe {
            (self.functions.disassemble_instruction)(self.info, 0, (&raw mut exchange).cast(), &mut size)
        };
        Some((exchange.text?.trim().to_owned(), size as u32))
            .filter(|_| status == AMD_COMGR_STATUS_SUCCESS && size > 0)
    }
}

impl Drop for Comgr {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and is not used again.
        unsafe { (self.functions.destroy_disassembly_info)(self.info) };
    }
}

unsafe extern "C" fn read(from: u64, to: *mut c_char, size: u64, exchange: *mut c_void) -> u64 {
    // SAFETY: comgr passes back our `Exchange`, and room for `size` bytes.
    unsafe {
        let code = (*exchange.cast::<Exchange<'_>>()).code;
        let code = code.get(from as usize..).unwrap_or_default();
        let length = code.len().min(size as usize);
        to.cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), length);
        length as u64
    }
}

unsafe extern "C" fn print(text: *const c_char, exchange: *mut c_void) {
    // SAFETY: comgr passes back our `Exchange`, and a C string.
    unsafe { (*exchange.cast::<Exchange<'_>>()).text = att_sys::text(text) }
}

unsafe extern "C" fn annotate(_branch_target: u64, _exchange: *mut c_void) {}
