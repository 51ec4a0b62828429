//! Builds the tool library and the replay runtime, for the launcher to embed.
//!
//! `cargo install` installs only binaries, and stable Cargo has no artifact dependencies, so the
//! two libraries come from a nested build.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARIES: [&str; 2] = ["libatt_launch", "libatt_replay"];

/// Names a folder that already holds both libraries, for packagers who build them separately.
const PREBUILT: &str = "ATT_LAUNCH_PREBUILT_LIBRARIES";

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    // Clippy links nothing, so it need not wait for the libraries.
    let folder = env::var_os("CLIPPY_ARGS").is_none().then(|| match env::var_os(PREBUILT) {
        Some(folder) => PathBuf::from(folder),
        None => build_libraries(&out),
    });
    for library in LIBRARIES {
        let file = format!("{library}.so");
        let bytes = folder.as_ref().map_or_else(Vec::new, |folder| {
            let path = folder.join(&file);
            watch_sources(&path);
            fs::read(&path).unwrap_or_else(|cause| panic!("cannot read {}: {cause}", path.display()))
        });
        let mut hasher = std::hash::DefaultHasher::new();
        std::hash::Hasher::write(&mut hasher, &bytes);
        let hash = std::hash::Hasher::finish(&hasher);
        println!("cargo::rustc-env={}_HASH={hash:016x}", library.to_uppercase());
        fs::write(out.join(file), bytes).expect("OUT_DIR is writable");
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

/// Returns the folder that holds the libraries.
fn build_libraries(out: &Path) -> PathBuf {
    let target = variable("TARGET");
    let (profile, folder) =
        if variable("PROFILE") == "release" { ("release", "release") } else { ("dev", "debug") };
    // Both directories must be ours: a build directory shared with the outer build deadlocks.
    let nested = out.join("nested");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--locked", "--package=att-tool", "--package=att-replay", "--profile", profile])
        .args(["--target", &target, "--target-dir"])
        .arg(&nested)
        .env("CARGO_BUILD_BUILD_DIR", &nested)
        .env(format!("CARGO_PROFILE_{}_PANIC", profile.to_uppercase()), "unwind")
        .env(format!("CARGO_PROFILE_{}_STRIP", profile.to_uppercase()), "symbols")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("Cargo runs");
    assert!(status.success(), "building the tool library failed");
    println!("cargo::rerun-if-changed=Cargo.lock");
    println!("cargo::rerun-if-changed=Cargo.toml");
    nested.join(target).join(folder)
}

/// Without these lines a stale library would be embedded in silence.
fn watch_sources(library: &Path) {
    if env::var_os(PREBUILT).is_some() {
        return println!("cargo::rerun-if-changed={}", library.display());
    }
    let rule = fs::read_to_string(library.with_extension("d")).expect("Cargo lists the library's sources");
    let sources = rule.split_once(": ").map_or("", |(_, sources)| sources).replace("\\ ", "\0");
    for source in sources.split_whitespace().map(|source| PathBuf::from(source.replace('\0', " "))) {
        println!("cargo::rerun-if-changed={}", source.display());
        if let Some(manifest) =
            source.ancestors().map(|folder| folder.join("Cargo.toml")).find(|path| path.exists())
        {
            println!("cargo::rerun-if-changed={}", manifest.display());
        }
    }
}
