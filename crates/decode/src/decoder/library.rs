//! Calls AMD's decoder library, and presents its callbacks as plain bytes.

use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{mem, slice};

use att_model::{Disassembly, Pc};
use att_sys::decoder::{self as amd, Status};

use super::records::{self, Host, Kind};

const SUCCESS: Status = amd::ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;

/// AMD's `librocprof-trace-decoder`, loaded.
#[derive(Debug, Clone)]
pub struct DecoderLibrary {
    /// Its file.
    pub path: PathBuf,
    /// Its version, as exactly as it can be told: releases before 0.2.2 do not say.
    pub version: String,
    functions: amd::Decoder,
}

/// What the callbacks of one call share.
struct Call<'a> {
    trace: &'a [u8],
    host: &'a mut dyn Host,
    panic: Option<Box<dyn std::any::Any + Send>>,
}

impl DecoderLibrary {
    /// Loads it, or says why not.
    pub fn open(path: &Path) -> Result<Self, String> {
        // A bare name would start the loader's own search.
        let absolute = std::path::absolute(path).map_err(|cause| cause.to_string())?;
        // SAFETY: the file is named as the decoder, or the user named it.
        let functions = unsafe { amd::Decoder::open(absolute) }.map_err(|cause| cause.to_string())?;
        let reported = functions.get_version.and_then(|get_version| {
            let mut version = amd::att_decoder_version_t {
                size: size_of::<amd::att_decoder_version_t>() as u64,
                ..Default::default()
            };
            // SAFETY: a valid struct that states its size.
            (unsafe { get_version(&mut version) } == SUCCESS)
                .then(|| format!("{}.{}.{}", version.major, version.minor, version.patch))
        });
        let version = reported
            .unwrap_or_else(|| if functions.create_handle.is_some() { "0.2.x" } else { "0.1.x" }.into());
        if functions.parse.is_none() && functions.parse_data.is_none() {
            return Err("it has no function that parses a trace".into());
        }
        Ok(Self { path: path.to_owned(), version, functions })
    }

    /// Whether it is from before 0.2, and so gives other results than the built-in decoder.
    pub fn is_old(&self) -> bool {
        !self.has_events()
    }

    /// Whether record type 5 is an event. Before 0.2 it is a debug record.
    pub(super) fn has_events(&self) -> bool {
        self.functions.create_handle.is_some()
    }

    /// Decodes `trace` in this process. Returns the reason if the library refuses it.
    pub(super) fn parse(&self, trace: &[u8], host: &mut dyn Host) -> Option<String> {
        let mut call = Call { trace, host, panic: None };
        // SAFETY: `call` outlives the parse, which is the only time that the callbacks run.
        let status = unsafe { self.call(trace, (&raw mut call).cast()) };
        if let Some(panic) = call.panic {
            std::panic::resume_unwind(panic);
        }
        (status != SUCCESS).then(|| {
            // SAFETY: it returns a static string or null.
            let text = unsafe { att_sys::text((self.functions.get_status_string)(status)) };
            format!("AMD's decoder says \"{}\" (status {status})", text.unwrap_or_default())
        })
    }

    /// Parses all of `trace` in this process and keeps nothing, to measure the library alone.
    /// Returns the reason if it refuses the trace.
    pub fn parse_and_discard(&self, trace: &[u8], code: &mut dyn Disassembly) -> Option<String> {
        struct Discard<'a>(&'a mut dyn Disassembly);
        impl Host for Discard<'_> {
            fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
                self.0.instruction(pc)
            }
            fn records(&mut self, _: Kind, _: &[u8]) {}
        }
        self.parse(trace, &mut Discard(code))
    }

    /// Prefers the handle API, which catches the exceptions that escape from 0.2.0's `parse_data`.
    unsafe fn call(&self, trace: &[u8], call: *mut c_void) -> Status {
        let amd::Decoder { create_handle, set_isa_callback, parse, destroy_handle, parse_data, .. } =
            self.functions;
        // SAFETY: the callbacks have the declared types, and `call` is the `Call` that they expect.
        unsafe {
            let (Some(create), Some(set_isa), Some(parse), Some(destroy)) =
                (create_handle, set_isa_callback, parse, destroy_handle)
            else {
                let unable = amd::ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED;
                return parse_data.map_or(unable, |parse| {
                    parse(Some(next_bytes), Some(on_records), Some(disassemble), call)
                });
            };
            let mut handle = Default::default();
            let mut status = create(&mut handle);
            if status == SUCCESS {
                status = set_isa(handle, Some(disassemble), call);
                if status == SUCCESS {
                    status = parse(handle, trace.as_ptr().cast(), trace.len() as u64, Some(on_records), call);
                }
                destroy(handle);
            }
            status
        }
    }
}

/// Runs `work` on the host, and keeps a panic from crossing the library.
unsafe fn with_host(call: *mut c_void, work: impl FnOnce(&mut dyn Host) -> Status) -> Status {
    // SAFETY: the library passes back our `Call`, to one callback at a time.
    let call = unsafe { &mut *call.cast::<Call<'_>>() };
    if call.panic.is_none() {
        match catch_unwind(AssertUnwindSafe(|| work(call.host))) {
            Ok(status) => return status,
            Err(panic) => call.panic = Some(panic),
        }
    }
    amd::ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR
}

unsafe extern "C" fn next_bytes(buffer: *mut *mut u8, size: *mut u64, call: *mut c_void) -> u64 {
    // SAFETY: the library passes back our `Call` and two valid places. It only reads the bytes.
    unsafe {
        let trace = mem::take(&mut (*call.cast::<Call<'_>>()).trace);
        (*buffer, *size) = (trace.as_ptr().cast_mut(), trace.len() as u64);
        trace.len() as u64
    }
}

unsafe extern "C" fn disassemble(
    text: *mut c_char,
    instruction_bytes: *mut u64,
    text_size: *mut u64,
    pc: amd::rocprofiler_thread_trace_decoder_pc_t,
    call: *mut c_void,
) -> Status {
    // SAFETY: the library gives valid places, and room for `*text_size` bytes of text.
    unsafe {
        with_host(call, |host| {
            let Some((line, size)) = host.instruction(records::pc(pc)) else {
                return amd::ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT;
            };
            *instruction_bytes = size.into();
            if text_size.replace(line.len() as u64) < line.len() as u64 {
                return amd::ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES;
            }
            text.cast::<u8>().copy_from_nonoverlapping(line.as_ptr(), line.len());
            SUCCESS
        })
    }
}

unsafe extern "C" fn on_records(
    kind: amd::rocprofiler_thread_trace_decoder_record_type_t,
    records: *mut c_void,
    count: u64,
    call: *mut c_void,
) -> Status {
    // SAFETY: `records` points to `count` records of that kind, valid during this call.
    unsafe {
        with_host(call, |host| {
            match Kind::from_library(kind) {
                // The value is the pointer itself.
                Some(Kind::GfxIp) => host.records(Kind::GfxIp, &[records.addr() as u8]),
                _ if records.is_null() => {}
                Some(Kind::Wave) => (0..count as usize)
                    .for_each(|index| deliver_wave(host, records.cast::<records::Wave>().add(index))),
                Some(Kind::Frequency) => host.records(Kind::Frequency, bytes(records.cast::<u64>(), 1)),
                Some(kind) => deliver_array(host, kind, records.cast(), count as usize),
                None => {}
            }
            SUCCESS
        })
    }
}

unsafe fn bytes<'a, T>(first: *const T, count: u64) -> &'a [u8] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the caller's `count` values lie at `first`.
    unsafe { slice::from_raw_parts(first.cast(), count as usize * size_of::<T>()) }
}

unsafe fn deliver_wave(host: &mut dyn Host, wave: *const records::Wave) {
    // SAFETY: a wave points to as many states and instructions as it says.
    unsafe {
        host.records(Kind::Timeline, bytes((*wave).timeline_array, (*wave).timeline_size));
        host.records(Kind::Instructions, bytes((*wave).instructions_array, (*wave).instructions_size));
        host.records(Kind::Wave, bytes(wave, 1));
    }
}

unsafe fn deliver_array(host: &mut dyn Host, kind: Kind, first: *const u8, count: usize) {
    let known = kind.record_size();
    // SAFETY: `count` records lie at `first`. Those that begin with their size are that far apart.
    unsafe {
        let stride = if kind.states_its_size() && count > 0 {
            first.cast::<u64>().read_unaligned() as usize
        } else {
            known
        };
        if stride == known {
            host.records(kind, bytes(first, (count * known) as u64));
        } else if (known..4096).contains(&stride) {
            // A later release's larger records.
            let trimmed = bytes(first, (count * stride) as u64)
                .chunks_exact(stride)
                .flat_map(|record| &record[..known]);
            host.records(kind, &trimmed.copied().collect::<Vec<_>>());
        }
    }
}
