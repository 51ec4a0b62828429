//! What a program or a library tells the dynamic loader.

use std::fs::File;
use std::path::{Path, PathBuf};

use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, FileHeader64};
use object::read::elf::FileHeader;
use object::{LittleEndian as Le, ReadCache};

use crate::search_path::variable_paths;

/// The entries of a dynamic section that say which libraries are loaded, and from where.
#[derive(Debug, Default)]
pub(crate) struct Links {
    needed: Vec<String>,
    rpath: Vec<PathBuf>,
    runpath: Vec<PathBuf>,
}

impl Links {
    /// `None` for what is no ELF file. Only a few pages are read.
    pub fn read(path: &Path) -> Option<Self> {
        let file = &ReadCache::new(File::open(path).ok()?);
        let sections = FileHeader64::<Le>::parse(file).ok()?.sections(Le, file).ok()?;
        let table = sections.dynamic_table(Le, file).ok()?;
        let origin = path.canonicalize().ok()?.parent()?.to_string_lossy().into_owned();
        let mut links = Self::default();
        for entry in table.iter().filter(|entry| entry.is_string()) {
            let text = String::from_utf8_lossy(table.string(entry).ok()?);
            let text = text.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin);
            match entry.tag {
                DT_NEEDED => links.needed.push(text),
                DT_RPATH => links.rpath.extend(text.split(':').map(PathBuf::from)),
                DT_RUNPATH => links.runpath.extend(text.split(':').map(PathBuf::from)),
                _ => {}
            }
        }
        Some(links)
    }

    /// The full name, such as `libamdhip64.so.7`, under which it needs a library.
    pub fn needs(&self, library: &str) -> Option<&str> {
        self.needed.iter().map(String::as_str).find(|name| name.starts_with(library))
    }

    /// The folders that the loader tries before the system's, in its order.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let rpath = if self.runpath.is_empty() { &self.rpath[..] } else { &[] };
        [rpath, &variable_paths("LD_LIBRARY_PATH"), &self.runpath].concat()
    }
}
