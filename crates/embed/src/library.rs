//! Embeds a shared library that Cargo has just built, since `cargo install` installs only binaries.
//!
//! Stable Cargo has no artifact dependencies. So the library is an ordinary dependency with the crate
//! types `cdylib` and `rlib`, which is never named in code and so never linked. Its `.so` lies beside
//! the `.rlib` that the compiler is told of. That holds for any `--target` and build directory, and
//! for a git source, where the name has a hash that no build script could know.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Names a folder that already holds the libraries, for packagers who build them separately.
const PREBUILT: &str = "ATT_LAUNCH_PREBUILT_LIBRARIES";

/// The code of a pair: the library's bytes, and their hash.
pub fn expand(name: &str) -> Result<String, String> {
    let Some(library) = locate(name)? else { return Ok(r#"(&[], "")"#.to_owned()) };
    let bytes = fs::read(&library).map_err(|cause| format!("cannot read {}: {cause}", library.display()))?;
    let path = library.to_str().ok_or_else(|| format!("{} is not UTF-8", library.display()))?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    Ok(format!(r#"(include_bytes!({path:?}), "{:016x}")"#, hasher.finish()))
}

/// `None` where nothing is linked, as under clippy, so that no library was built.
fn locate(name: &str) -> Result<Option<PathBuf>, String> {
    let absolute = |path: PathBuf| std::path::absolute(path).map(Some).map_err(|cause| cause.to_string());
    if let Some(folder) = env::var_os(PREBUILT) {
        return absolute(Path::new(&folder).join(format!("lib{name}.so")));
    }
    let key = format!("{name}=");
    let arguments = env::args_os().filter_map(|word| word.into_string().ok());
    let files: Vec<PathBuf> = arguments.filter_map(|word| Some(word.strip_prefix(&key)?.into())).collect();
    match files.iter().find(|file| file.extension().is_some_and(|ending| ending == "rlib")) {
        Some(rlib) => absolute(rlib.with_extension("so")),
        None if !files.is_empty() => Ok(None),
        None => Err(format!("the compiler was not given the crate {name}; build it, and set {PREBUILT}")),
    }
}
