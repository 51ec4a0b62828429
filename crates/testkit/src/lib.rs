//! What the tests share: reference captures and scratch folders.
//!
//! The reference captures are real traces with AMD's results. They lie outside the repository, in
//! `../shared`. A test that needs them starts with `let shared = shared_or_skip!();`.

pub mod driver_tree;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub use tempfile::TempDir;

/// The reference material, or else returns from the test, saying that it was skipped.
#[macro_export]
macro_rules! shared_or_skip {
    () => {
        match $crate::Shared::find() {
            Some(shared) => shared,
            None => return,
        }
    };
}

/// Says that the running test did not run, past the harness, which hides a passing test's `eprintln!`.
pub fn say_skipped(reason: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    let _ =
        std::io::Write::write_all(&mut std::io::stderr(), format!("skipped {test}: {reason}\n").as_bytes());
}

/// The variable that makes a missing program or capture a failure. `.ci/run` sets it.
///
/// It is not `CI`, which every public service sets, though none has the reference captures.
pub const REQUIRE_ALL: &str = "ATT_LAUNCH_REQUIRE_ALL";

/// Says that the running test lacks something that it needs, or fails it under [`REQUIRE_ALL`].
pub fn skip_unless_required(reason: &str) {
    let required = std::env::var_os(REQUIRE_ALL).is_some_and(|value| !value.is_empty());
    assert!(!required, "{reason}, and {REQUIRE_ALL} is set");
    say_skipped(reason);
}

/// A folder that is removed when dropped.
pub fn scratch() -> TempDir {
    tempfile::Builder::new().prefix("att-test-").tempdir().expect("a scratch folder")
}

/// The root of the repository.
pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate lies in crates/")
}

/// Reads a file, or its `.zst` sibling.
pub fn read_maybe_compressed(path: &Path) -> Vec<u8> {
    fs::read(path)
        .or_else(|_| zstd::decode_all(File::open(path.with_added_extension("zst"))?))
        .unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

/// Unpacks a `.tar.zst` into a new scratch folder.
pub fn unpack(archive: &Path) -> TempDir {
    let folder = scratch();
    let file = File::open(archive).unwrap_or_else(|cause| panic!("{}: {cause}", archive.display()));
    tar::Archive::new(zstd::Decoder::new(file).expect("zstd")).unpack(folder.path()).expect("a tar archive");
    folder
}

/// The entries of a folder, sorted.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).unwrap_or_else(|cause| panic!("{}: {cause}", folder.display()));
    let mut paths: Vec<_> = listing.map(|entry| entry.expect("a directory entry").path()).collect();
    paths.sort();
    paths
}

/// The folder of reference material.
#[derive(Debug, Clone)]
pub struct Shared(pub PathBuf);

impl Shared {
    /// Finds it. Its absence is a failure under [`REQUIRE_ALL`].
    pub fn find() -> Option<Self> {
        let folder = project_root().join("../shared");
        if folder.join("traces").is_dir() {
            return Some(Self(folder.canonicalize().expect("it exists")));
        }
        skip_unless_required("no reference captures in ../shared");
        None
    }

    /// One capture, such as `gfx942-aster_load`.
    pub fn capture(&self, name: &str) -> Capture {
        let folder = self.0.join("traces").join(name);
        let facts =
            serde_json::from_slice(&read_maybe_compressed(&folder.join("capture.json"))).expect("JSON");
        Capture { name: name.to_owned(), folder, facts }
    }

    /// All captures, by name.
    pub fn captures(&self) -> Vec<Capture> {
        let folders =
            entries(&self.0.join("traces")).into_iter().filter(|path| path.join("capture.json").exists());
        folders.map(|path| self.capture(&path.file_name().expect("a name").to_string_lossy())).collect()
    }

    /// Unpacks a published bundle, such as `flydsl-moe`.
    pub fn bundle(&self, name: &str) -> TempDir {
        unpack(&self.0.join("bundles").join(format!("{name}.tar.zst")))
    }
}

/// A real capture with AMD's results.
#[derive(Debug, Clone)]
pub struct Capture {
    /// Its folder's name.
    pub name: String,
    /// Its folder, which is read-only.
    pub folder: PathBuf,
    /// Its `capture.json`.
    pub facts: serde_json::Value,
}

impl Capture {
    /// Unpacks the bundle that rocprofv3's writer made, unless it was too large to keep.
    pub fn expected_bundle(&self) -> Option<TempDir> {
        let archive = self.folder.join("expected/bundle.tar.zst");
        archive.exists().then(|| unpack(&archive))
    }

    /// Unpacks the bundle that the capture's authors published, if they did.
    pub fn published_bundle(&self) -> Option<TempDir> {
        let archive = self.folder.join("published/bundle.tar.zst");
        archive.exists().then(|| unpack(&archive))
    }

    /// The id and load address of each code object.
    pub fn load_addresses(&self) -> Vec<(u64, u64)> {
        let number = |value: &serde_json::Value| value.as_u64().expect("a number");
        let objects = self.facts["code_objects"].as_array().expect("a list");
        objects.iter().map(|object| (number(&object["id"]), number(&object["load_address"]))).collect()
    }

    /// Those addresses as `--load-address` flags.
    pub fn load_address_flags(&self) -> Vec<String> {
        self.load_addresses()
            .iter()
            .map(|(id, address)| format!("--load-address={id}={address:#x}"))
            .collect()
    }

    /// Copies the raw files, uncompressed and writable, into a new scratch folder.
    pub fn raw_copy(&self) -> TempDir {
        let copy = scratch();
        for path in entries(&self.folder) {
            let path =
                if path.extension().is_some_and(|end| end == "zst") { path.with_extension("") } else { path };
            if path.extension().is_some_and(|end| end == "att" || end == "out") {
                let target = copy.path().join(path.file_name().expect("a name"));
                fs::write(target, read_maybe_compressed(&path)).expect("a writable scratch folder");
            }
        }
        copy
    }
}
