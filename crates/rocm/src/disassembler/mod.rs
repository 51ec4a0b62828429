//! Instruction bytes to text, through comgr or LLVM, whichever this machine has.

mod cmpx;
mod comgr;
mod install;
mod interface;
mod llvm;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use att_model::{Code, Result};

pub use self::install::install_command;
pub(crate) use self::interface::{Disassembler, LONGEST_INSTRUCTION};
use crate::{Search, search_path};

/// Names the one comgr or LLVM library to use.
const OVERRIDE: &str = "ATT_LAUNCH_DISASSEMBLER";
const COMGR: &str = "libamd_comgr.so";

/// A library that can disassemble.
#[derive(Debug, Clone)]
pub struct DisassemblerLibrary {
    /// Its file.
    pub path: PathBuf,
    /// `comgr` or `LLVM`.
    pub kind: &'static str,
    /// Its version.
    pub version: String,
    functions: Functions,
}

#[derive(Debug, Clone, Copy)]
enum Functions {
    Comgr(att_sys::comgr::Comgr),
    Llvm(att_sys::llvm::Llvm),
}

impl DisassemblerLibrary {
    /// Loads a comgr or LLVM library, unless it is too old for `chip`.
    pub fn open(path: &Path, chip: Option<&str>) -> Result<Self, String> {
        let is_comgr = path.file_name().is_some_and(|name| name.to_string_lossy().contains("comgr"));
        let (kind, (functions, version)) = if is_comgr {
            ("comgr", comgr::open(path).map(|(functions, version)| (Functions::Comgr(functions), version))?)
        } else {
            (
                "LLVM",
                llvm::open(path, chip).map(|(functions, version)| (Functions::Llvm(functions), version))?,
            )
        };
        let library = Self { path: path.to_owned(), kind, version, functions };
        match chip {
            Some(chip) if library.create(chip).is_none() => {
                Err(format!("{kind} {} does not know {chip}", library.version))
            }
            _ => Ok(library),
        }
    }

    /// Only for the chip that the library was opened for: LLVM aborts on one that it does not know.
    fn create(&self, chip: &str) -> Option<Box<dyn Disassembler>> {
        let library: Box<dyn Disassembler> = match self.functions {
            Functions::Comgr(functions) => Box::new(comgr::Comgr::new(functions, chip)?),
            Functions::Llvm(functions) => Box::new(llvm::Llvm::new(functions, chip)?),
        };
        Some(Box::new(cmpx::AnyDestination { library, is_gfx9: att_model::gfxip(chip) == Some(9) }))
    }
}

/// The places to look, each with the files there: comgr in each ROCm, the application's first, and
/// then each LLVM, newest first.
pub fn disassembler_places(application_rocm: Option<&Path>) -> Vec<(PathBuf, Vec<PathBuf>)> {
    let alone = |path: PathBuf| (path.clone(), vec![path]);
    if let Some(path) = named_library() {
        return vec![alone(path)];
    }
    let folders = search_path::library_folders(application_rocm);
    let comgr = folders.iter().map(|folder| (folder.clone(), search_path::library_files(folder, COMGR)));
    comgr.chain(llvm_files(&folders).into_iter().map(alone)).collect()
}

fn named_library() -> Option<PathBuf> {
    std::env::var_os(OVERRIDE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The first usable library in [`disassembler_places`]. With a `chip`, one that is too old for it is passed over.
pub fn find_disassembler(application_rocm: Option<&Path>, chip: Option<&str>) -> Search<DisassemblerLibrary> {
    Search::run(disassembler_places(application_rocm), |path| DisassemblerLibrary::open(path, chip))
}

/// A disassembler for `chip`, or what to install.
pub(crate) fn create(application_rocm: Option<&Path>, chip: &str) -> Result<Box<dyn Disassembler>> {
    let search = find_disassembler(application_rocm, Some(chip));
    search.found.as_ref().and_then(|library| library.create(chip)).ok_or_else(|| {
        let message = format!("no library here can disassemble {chip} code; tried:{}", search.places());
        let first = match named_library() {
            Some(_) => format!("unset {OVERRIDE}, which hides all others; if none is found then, "),
            None => String::new(),
        };
        Code::NoDisassembler
            .error(message)
            .hint(format!("{first}install one: {}", install_command(Some(chip))))
    })
}

/// The Cargo that built this program. A package forgets it, since on another machine that path may be anyone's.
const BUILT_BY: Option<&str> = match option_env!("ATT_LAUNCH_FOR_OTHER_MACHINES") {
    Some(_) => None,
    None => option_env!("CARGO"),
};

/// The LLVM libraries of the system, of conda and of Rust toolchains, newest first.
fn llvm_files(library_folders: &[PathBuf]) -> Vec<PathBuf> {
    let variable = search_path::variable_paths;
    let rustup = variable("RUSTUP_HOME")
        .into_iter()
        .chain(variable("HOME").into_iter().map(|home| home.join(".rustup")));
    let mut prefixes: Vec<_> =
        rustup.flat_map(|home| search_path::newest_first(&home.join("toolchains"), "")).collect();
    // The toolchain that built this program, and one that was installed without rustup.
    let programs = BUILT_BY.map(PathBuf::from).into_iter().chain(search_path::find_program("rustc"));
    prefixes.extend(
        programs.filter_map(|program| Some(program.canonicalize().ok()?.parent()?.parent()?.to_owned())),
    );
    prefixes.extend(variable("CONDA_PREFIX"));
    prefixes.extend(variable("HOME").into_iter().map(|home| home.join(install::CONDA_PREFIX_IN_HOME)));
    prefixes.extend(search_path::newest_first(Path::new("/usr/lib"), "llvm"));
    let folders = prefixes.iter().map(|prefix| prefix.join("lib")).chain(library_folders.iter().cloned());
    let named = folders
        .flat_map(|folder| search_path::newest_first(&folder, "libLLVM"))
        .filter_map(|path| path.canonicalize().ok());
    // Beside the library lie archives, and a linker script that is named like a library.
    let is_library = |path: &PathBuf| {
        path.to_string_lossy().contains(".so") && path.metadata().is_ok_and(|facts| facts.len() > 1 << 20)
    };
    let mut files: Vec<_> = named.filter(is_library).collect();
    files.sort_by_cached_key(|path| (Reverse(search_path::version_numbers(path)), path.clone()));
    files.dedup();
    files
}
