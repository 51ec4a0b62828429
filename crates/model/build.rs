//! Aligns jumps where Cargo has not read `.cargo/config.toml`: under `cargo install --git`, or `RUSTFLAGS`.
//!
//! Stable Cargo gives a package no key for a code generation option. But it hands a search path to the
//! compiler of this crate and of each crate above it as `-L PATH`, and the compiler reads an argument
//! `@FILE` as the lines of that file. Should either change, this is a search path that does not exist.

use std::{env, fs, io};

const ALIGN_JUMPS: &str = "llvm-args=-x86-branches-within-32B-boundaries";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    let wanted = variable("CARGO_CFG_TARGET_ARCH") == "x86_64" && variable("PROFILE") == "release";
    if wanted && !variable("CARGO_ENCODED_RUSTFLAGS").contains(ALIGN_JUMPS) {
        let folder = variable("OUT_DIR");
        fs::write(format!("{folder}/arguments"), format!("native={folder}\n-C{ALIGN_JUMPS}\n"))?;
        println!("cargo::rustc-link-search=@{folder}/arguments");
    }
    Ok(())
}
