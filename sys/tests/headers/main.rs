//! The committed bindings against the headers that they come from, and against AMD's own.

#[cfg(feature = "bindgen")]
mod generate;
#[cfg(feature = "bindgen")]
mod real;

use std::fs;
use std::path::{Path, PathBuf};

const LIBRARIES: [&str; 4] = ["sdk", "decoder", "comgr", "llvm"];
const REGENERATE: &str = "UPDATE_BINDINGS=1 cargo test -p att-sys --features bindgen generate";

fn header_path(library: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("abi/{library}.h"))
}

fn bindings_path(library: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/bindings/{library}_bindings.rs"))
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

/// The first line of a bindings file. Its checksum (FNV-1a) ties the output to the header.
fn stamp(library: &str, output: &str) -> String {
    let header = read(&header_path(library));
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let checksum = header.bytes().chain(output.bytes()).fold(0xcbf2_9ce4_8422_2325, step);
    format!("// Generated from abi/{library}.h; do not edit. Checksum of both: {checksum:016x}")
}

/// Needs no libclang, so it runs everywhere.
#[test]
fn neither_header_nor_bindings_changed_since_bindgen_ran() {
    for library in LIBRARIES {
        let file = read(&bindings_path(library));
        let (first_line, output) = file.split_once('\n').expect("a stamp");
        assert_eq!(first_line, stamp(library, output), "stale bindings: run {REGENERATE}");
    }
}

#[test]
fn a_library_without_the_functions_is_refused_by_name() {
    // SAFETY: libc is loaded already, and has none of these names.
    let refusal = unsafe { att_sys::comgr::Comgr::open("libc.so.6") }.unwrap_err();
    assert!(refusal.0.contains("amd_comgr_get_version"), "{refusal}");
    // SAFETY: there is no such file.
    let refusal = unsafe { att_sys::llvm::Llvm::open("/no/such/libLLVM.so") }.unwrap_err();
    assert!(refusal.0.contains("/no/such/libLLVM.so"), "{refusal}");
}
