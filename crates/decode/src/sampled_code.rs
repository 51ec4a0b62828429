//! The code in which a process's PC samples fell.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::BufReader;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use att_capture::journal::Journal;
use att_capture::layout::prefix::Prefix;
use att_capture::layout::{CodeObjectFile, DISASSEMBLY, RECORDS};
use att_capture::scan::has_bytes;
use att_model::service::ServiceRecord;
use att_model::{IoContext, Pc, Process, Result};
use att_rocm::{CodeFault, CodeFile, KeptText, ProcessCode};

/// The sampled places of one of our process folders.
pub struct SampledCode {
    journal: Journal,
    folder: PathBuf,
    pcs: BTreeSet<Pc>,
}

impl SampledCode {
    /// Passes over the folder's records, unless it has no code that they could name.
    pub fn read(folder: &Path) -> Result<Self> {
        let (journal, path) = (Journal::read_without_launches(folder)?, folder.join(RECORDS));
        let mut pcs = BTreeSet::new();
        if has_bytes(&path) && !code_files(&journal.process, folder).is_empty() {
            let records = BufReader::new(File::open(&path).at("read", &path)?);
            att_capture::records::read(records, &path, &mut |record| {
                if let ServiceRecord::Sample(sample) = record {
                    pcs.extend(sample.pc.and_then(|pc| sampled_pc(&journal.process, pc)));
                }
                ControlFlow::Continue(())
            })?;
        }
        Ok(Self { journal, folder: folder.to_owned(), pcs })
    }

    /// The files of their code objects.
    pub fn files(&self) -> Vec<PathBuf> {
        let ids: BTreeSet<_> = self.pcs.iter().map(|pc| pc.code_object).collect();
        let files = code_files(&self.journal.process, &self.folder).into_iter();
        files.filter(|(id, _)| ids.contains(id)).map(|(_, file)| file.path).collect()
    }

    /// Where the text of their instructions is kept, if it is.
    pub fn text_file(&self) -> PathBuf {
        self.folder.join(DISASSEMBLY)
    }

    /// The text of their instructions. `taken_here` is as in [`crate::RawCapture::taken_here`].
    pub fn text(&self, taken_here: bool) -> Result<KeptText> {
        let sdk = self.journal.header.sdk_path.as_deref().filter(|_| taken_here);
        let code = saved_code(&self.journal.process, &self.folder, sdk.map(Path::new));
        for &pc in &self.pcs {
            if let Err(CodeFault::NoDisassembler(error)) = code.line(pc) {
                return Err(error);
            }
        }
        Ok(code.text())
    }
}

/// The code that the journal in `folder` names. comgr is sought beside `sdk` first.
pub fn saved_code(process: &Process, folder: &Path, sdk: Option<&Path>) -> ProcessCode {
    let rocm = sdk.and_then(Path::parent).map(Path::to_owned);
    ProcessCode::new(code_files(process, folder), rocm).with_kept_text(folder.join(DISASSEMBLY))
}

/// The place in its ELF file of a sample's code object id and offset.
pub fn sampled_pc(process: &Process, (id, offset): (u64, u64)) -> Option<Pc> {
    // Samples in code that the SDK does not know have the id 0.
    let object = process.code_objects.get(&id).filter(|_| id != 0)?;
    Some(Pc::new(id, offset.wrapping_add(object.load_base).wrapping_sub(object.load_delta)))
}

/// The saved code objects by id. A journal may come from anyone, so it can only name files beside it.
fn code_files(process: &Process, folder: &Path) -> Vec<(u64, CodeFile)> {
    let saved = process.code_objects.values().filter_map(|object| {
        let path = code_path(folder, Path::new(object.file.as_ref()?).file_name()?);
        let gfx_target = object.agent.and_then(|agent| process.gpu(agent)?.gfx_target.clone());
        Some((object.id, CodeFile { path, gfx_target }))
    });
    saved.collect()
}

/// In rocprofv3's layout, the code of a process with thread traces lies beside those, under their prefix.
fn code_path(folder: &Path, name: &OsStr) -> PathBuf {
    let inside = folder.join(name);
    let placed = || {
        let (prefix, object) = (Prefix::of_own_folder(folder)?, CodeObjectFile::parse(name.to_str()?)?);
        Some(prefix.folder.join(CodeObjectFile { prefix: prefix.name, ..object }.name()))
    };
    if inside.exists() { inside } else { placed().unwrap_or(inside) }
}
