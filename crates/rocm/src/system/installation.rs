//! One ROCm: the one that an application will load, and what its files say of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::search_path::{self, HIP, HSA, REGISTER, ROCTX, SDK};
use crate::system::elf::Links;
use crate::system::{command, sysfs};

/// A folder of ROCm libraries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    /// Its path.
    pub folder: PathBuf,
    /// Whether the command itself leads here. Otherwise it is only the first in the search order.
    pub is_certain: bool,
}

impl Installation {
    /// The ROCm that `command` will load if it starts in `directory`. The command may be empty.
    pub fn of_command(command: &[OsString], directory: &Path) -> Option<Self> {
        let first = |folders: Vec<PathBuf>, is_certain| {
            folders.into_iter().map(|folder| Self { folder, is_certain }).find(Self::holds_rocm)
        };
        first(command::library_folders(command, directory), true)
            .or_else(|| first(search_path::library_folders(None), false))
    }

    /// Whether the folder has any of the libraries that matter to a capture.
    pub fn holds_rocm(&self) -> bool {
        [HIP, HSA, REGISTER, SDK, ROCTX, "libroctx64.so"].iter().any(|name| self.library(name).is_some())
    }

    /// Its file of a library such as [`SDK`], with or without a version in the name.
    pub fn library(&self, name: &str) -> Option<PathBuf> {
        search_path::library_files(&self.folder, name).into_iter().next()
    }

    /// Its HIP or HSA runtime, if both were built without the register library, and so load no tool.
    pub fn runtime_without_tools(&self) -> Option<PathBuf> {
        let runtimes: Vec<_> = [HIP, HSA].iter().filter_map(|name| self.library(name)).collect();
        let lacks_register =
            |path: &PathBuf| Links::read(path).is_some_and(|links| links.needs(REGISTER).is_none());
        runtimes.first().filter(|_| runtimes.iter().all(lacks_register)).cloned()
    }

    /// The major and minor number of the ROCm release that its HSA runtime is from.
    pub fn release(&self) -> Option<[u32; 2]> {
        self.release_in_file_name()
            .or_else(|| self.release_of_wheel())
            .or_else(|| major_and_minor(&sysfs::text(&self.folder.parent()?.join(".info/version"))?))
    }

    /// Packages up to 7.2 end the name with their release: `libhsa-runtime64.so.1.18.70203` is of 7.2.3.
    fn release_in_file_name(&self) -> Option<[u32; 2]> {
        let packed = *search_path::version_numbers(&self.library(HSA)?.canonicalize().ok()?).last()?;
        (packed >= 10_000).then_some([packed / 10_000, packed / 100 % 100])
    }

    /// From `torch-2.12.0+rocm7.2.dist-info` or `rocm_sdk_core-7.12.0.dist-info`.
    fn release_of_wheel(&self) -> Option<[u32; 2]> {
        let package = self.folder.parent()?;
        let (start, before_release) = match package.file_name()?.to_str()? {
            "torch" => ("torch-", "+rocm"),
            "_rocm_sdk_core" => ("rocm_sdk_core-", "core-"),
            _ => return None,
        };
        let record = search_path::newest_first(package.parent()?, start).into_iter().next()?;
        major_and_minor(record.file_name()?.to_str()?.split_once(before_release)?.1)
    }
}

fn major_and_minor(version: &str) -> Option<[u32; 2]> {
    let mut numbers = version.split(|character: char| !character.is_ascii_digit());
    Some([numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?])
}
