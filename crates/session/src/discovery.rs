//! Starting the tool from a harness: finds the application's SDK, and has it configure us.

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::{env, mem};

use att_model::{Code, Error, Result};
use att_sys::sdk::*;

use crate::neighbours;
use crate::registration::rocprofiler_configure;

const HSA: &str = "libhsa-runtime64.so";
const REGISTER: &str = "librocprofiler-register.so";

/// Has the SDK start the tool now, or, if no ROCm is loaded yet, when the runtime starts.
pub(crate) fn force_configure() -> Result<()> {
    let loaded = loaded_sdk();
    if runtime_is_up(loaded.as_ref()) {
        return Err(too_late("the GPU runtime has started"));
    }
    let sdk = match loaded {
        Some(sdk) => sdk,
        // Which SDK fits is not known yet, and a wrong one brings a second runtime along.
        None if neighbours::mapped(REGISTER).is_empty() && offer_symbol() => {
            return Ok(());
        }
        None => load_sdk()?,
    };
    // The SDK asks this library for the runtimes that are there already, ROCTx among them, but looks
    // for it only in the global scope. A Python import leaves it outside.
    for register in neighbours::mapped(REGISTER) {
        let _ = neighbours::open(Some(&register), libc::RTLD_NOLOAD | libc::RTLD_GLOBAL);
    }
    // SAFETY: the function is a `rocprofiler_configure`, and lives as long as the process.
    match unsafe { (sdk.force_configure)(Some(rocprofiler_configure)) } {
        ROCPROFILER_STATUS_SUCCESS => Ok(()),
        ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED => {
            Err(too_late("rocprofiler-sdk has chosen its tools"))
        }
        status => {
            Err(Code::SdkRefused.error(format!("rocprofiler-sdk refused the tool: {}", sdk.describe(status))))
        }
    }
}

pub(crate) fn too_late(cause: &str) -> Error {
    Code::TooLate.error(format!("it is too late to configure thread trace: {cause}")).hint(
        "configure before the first HIP call (in Python, before `import torch`), or inject the tool with `att-launch env`",
    )
}

fn loaded_sdk() -> Option<Sdk> {
    // SAFETY: whatever has these symbols or this soname is an SDK, and is never unloaded.
    unsafe { Sdk::global().or_else(|_| Sdk::already_loaded(SONAME)).ok() }
}

/// After `hsa_init`, SDKs accept a tool and then never call it, or miss the queues that exist.
fn runtime_is_up(sdk: Option<&Sdk>) -> bool {
    let libraries = neighbours::mapped(HSA).into_iter().chain(sdk.and_then(Sdk::path));
    libraries.filter_map(|path| neighbours::symbol(Some(&path), c"hsa_system_get_info")).any(|address| {
        let mut major_version = 0_u16;
        // SAFETY: this is HSA's signature. Attribute 0 takes 16 bits, and the call starts nothing.
        unsafe {
            let ask = mem::transmute::<*mut c_void, unsafe extern "C" fn(c_int, *mut u16) -> c_int>(address);
            ask(0, &mut major_version) == 0
        }
    })
}

/// Makes the tool library's `rocprofiler_configure` global, where the runtime looks as it starts.
fn offer_symbol() -> bool {
    neighbours::own_file().is_some_and(|own| {
        neighbours::symbol(Some(&own), c"att_trace_next").is_some()
            && neighbours::open(Some(&own), libc::RTLD_NOLOAD | libc::RTLD_GLOBAL).is_ok()
    })
}

/// Loads the SDK that the runtime would, globally, so that the runtime then takes the same one.
fn load_sdk() -> Result<Sdk> {
    let runtimes = [REGISTER, HSA, "libamdhip64.so"].into_iter().flat_map(neighbours::mapped);
    let beside =
        runtimes.flat_map(|path| [SONAME, "librocprofiler-sdk.so"].map(|name| path.with_file_name(name)));
    let rocm = neighbours::system_rocm();
    let named = env::var_os("ROCPROFILER_REGISTER_LIBRARY").map(PathBuf::from);
    let mut refusals = Vec::new();
    for path in
        named.into_iter().chain(beside).chain([Path::new(SONAME).into(), rocm.join("lib").join(SONAME)])
    {
        let opened = neighbours::open(Some(&path), libc::RTLD_GLOBAL);
        // SAFETY: the file has an SDK's name, or the user named it as one.
        match opened.and_then(|_| unsafe { Sdk::already_loaded(&path) }.map_err(|cause| cause.0)) {
            Ok(sdk) => return Ok(sdk),
            Err(refusal) => refusals.push(refusal),
        }
    }
    Err(Code::SdkNotFound
        .error(format!("cannot load rocprofiler-sdk: {}", refusals.join("; ")))
        .hint("install ROCm 7.0 or later, or name the SDK in ROCPROFILER_REGISTER_LIBRARY"))
}
