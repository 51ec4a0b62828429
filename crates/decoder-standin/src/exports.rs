//! The exported functions. Callers keep the promises of AMD's header.

use std::ffi::{c_char, c_void};
use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::{fs, process, ptr, slice};

use att_model::{Disassembly, Pc, Record};
use att_sqtt::FailureKind;
use att_sys::decoder::{
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT as INVALID_ARGUMENT,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA as INVALID_SHADER_DATA,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED as NOT_IMPLEMENTED,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES as OUT_OF_RESOURCES,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS as SUCCESS, Status,
    rocprof_trace_decoder_handle_t as Handle, rocprof_trace_decoder_isa_callback_t as IsaCallback,
    rocprof_trace_decoder_se_data_callback_t as DataCallback,
    rocprof_trace_decoder_trace_callback_t as RecordCallback,
};

use crate::records::{self, Receiver};
use crate::{COUNT_FILE, FATAL_TRACE_FILE, OLD_RELEASE_FILE, Release};

/// Fewer bytes than most lines have, so that a caller's answer to a short buffer is exercised.
const FIRST_TEXT_CAPACITY: usize = 16;

/// The caller's disassembler. A handle is a pointer to one.
#[derive(Clone)]
struct Isa {
    callback: IsaCallback,
    data: *mut c_void,
    text: Vec<u8>,
}

impl Disassembly for Isa {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        let callback = self.callback?;
        let (mut size, mut length) = (0, FIRST_TEXT_CAPACITY as u64);
        let mut ask = || {
            self.text = vec![b'?'; length as usize];
            // SAFETY: the buffer has `length` bytes, and `data` came with the callback.
            unsafe {
                callback(self.text.as_mut_ptr().cast(), &mut size, &mut length, records::pc(pc), self.data)
            }
        };
        let status = match ask() {
            OUT_OF_RESOURCES => ask(),
            status => status,
        };
        let text = self.text.get(..length as usize).filter(|_| status == SUCCESS)?;
        Some((str::from_utf8(text).ok()?, size as u32))
    }
}

/// A file beside this copy of the library.
fn beside(name: &str) -> Option<PathBuf> {
    Some(att_sys::library_containing(beside as *const c_void)?.with_file_name(name))
}

fn setting(name: &str) -> Option<Vec<u8>> {
    fs::read(beside(name)?).ok()
}

fn count_parse() -> Option<()> {
    fs::File::options().append(true).open(beside(COUNT_FILE)?).ok()?.write_all(b".").ok()
}

fn release() -> Release {
    if setting(OLD_RELEASE_FILE).is_some() { Release::V0_1_6 } else { Release::V0_2_0 }
}

fn parse(trace: &[u8], isa: &mut Isa, receiver: &Receiver) -> Result<(), FailureKind> {
    count_parse();
    let is_fatal = setting(FATAL_TRACE_FILE).is_some_and(|fatal| fatal == trace);
    let outcome = att_sqtt::decode(trace, isa, &mut |record| {
        let is_wave = matches!(record, Record::Wave { .. });
        receiver.send(record);
        if is_fatal && is_wave { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if is_fatal {
        abort();
    }
    outcome.failure.filter(|_| !trace.is_empty()).map_or(Ok(()), |failure| Err(failure.kind))
}

/// As a C++ exception that nothing catches.
fn abort() -> ! {
    eprintln!("terminate called after throwing an instance of 'std::exception'");
    process::abort()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_parse_data(
    next_bytes: DataCallback,
    on_records: RecordCallback,
    disassemble: IsaCallback,
    data: *mut c_void,
) -> Status {
    let Some(next_bytes) = next_bytes else { return INVALID_ARGUMENT };
    let receiver = Receiver { callback: on_records, data, release: release() };
    let mut isa = Isa { callback: disassemble, data, text: Vec::new() };
    loop {
        let (mut bytes, mut size) = (ptr::null_mut(), 0);
        // SAFETY: the callback points at `size` bytes that stay until it is called again.
        let trace = unsafe {
            if next_bytes(&mut bytes, &mut size, data) == 0 {
                return SUCCESS;
            }
            slice::from_raw_parts(bytes, size as usize)
        };
        match parse(trace, &mut isa, &receiver) {
            Ok(()) => {}
            Err(FailureKind::Damaged) if receiver.release == Release::V0_2_0 => abort(),
            Err(_) => return INVALID_SHADER_DATA,
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_create_handle(handle: Option<&mut Handle>) -> Status {
    let Some(handle) = handle else { return INVALID_ARGUMENT };
    let isa = Box::new(Isa { callback: None, data: ptr::null_mut(), text: Vec::new() });
    handle.handle = Box::into_raw(isa) as u64;
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_destroy_handle(handle: Handle) -> Status {
    // SAFETY: `create_handle` made it from a box, and it is not used again.
    drop(unsafe { Box::from_raw(handle.handle as *mut Isa) });
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_set_isa_callback(
    handle: Handle,
    disassemble: IsaCallback,
    data: *mut c_void,
) -> Status {
    // SAFETY: the handle is live, and no parse runs on it.
    let isa = unsafe { &mut *(handle.handle as *mut Isa) };
    (isa.callback, isa.data) = (disassemble, data);
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_parse(
    handle: Handle,
    bytes: *const c_void,
    size: u64,
    on_records: RecordCallback,
    data: *mut c_void,
) -> Status {
    if bytes.is_null() {
        return INVALID_ARGUMENT;
    }
    // SAFETY: the handle is live, and the caller points at `size` bytes.
    let (mut isa, trace) = unsafe {
        ((*(handle.handle as *const Isa)).clone(), slice::from_raw_parts(bytes.cast(), size as usize))
    };
    if isa.callback.is_none() {
        return NOT_IMPLEMENTED;
    }
    let receiver = Receiver { callback: on_records, data, release: Release::V0_2_0 };
    parse(trace, &mut isa, &receiver).map_or(INVALID_SHADER_DATA, |()| SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_info_string(info: u32) -> *const c_char {
    let texts = [c"none", c"data lost", c"stitch incomplete", c"wave incomplete"];
    texts.get(info as usize).unwrap_or(&c"unknown").as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_status_string(status: Status) -> *const c_char {
    let texts = [
        c"success",
        c"error",
        c"out of resources",
        c"invalid argument",
        c"invalid shader data",
        c"not implemented",
    ];
    texts.get(status as usize).unwrap_or(&c"unknown").as_ptr()
}
