//! The files of an input that hold the records of services other than thread trace.

use std::path::Path;

use att_capture::layout::uncompressed_name;
use att_capture::scan::Role;

use crate::input::Input;
use crate::records::{Format, ResultFile};

/// Beside a thread trace, only files with these endings are opened to see what they are.
const USUAL_ENDINGS: [&str; 4] = ["csv", "tsv", "json", "db"];

impl Input {
    /// Each with its format. Our journals are among them, whether or not they have records beside them.
    pub(crate) fn result_files(&self) -> &[ResultFile] {
        self.result_files.get_or_init(|| {
            let scan = &self.scan;
            let has_waves = scan.has_thread_trace();
            let others = scan.others.iter().filter(|path| !has_waves || has_usual_ending(path));
            let by_role = scan.files(Role::Journal).chain(scan.files(Role::Database));
            let files = by_role.chain(others.map(AsRef::as_ref)).filter_map(ResultFile::of);
            files.map(|file| ResultFile { pass: scan.pass_of(&file.path), ..file }).collect()
        })
    }

    /// Whether a service other than thread trace was used, as far as can be told without reading the files.
    pub fn has_records(&self) -> bool {
        // Every thread trace of ours has a database with its launches.
        let has_journal = self.scan.has(Role::Journal);
        self.result_files().iter().any(|file| match file.format {
            Format::Journal => file.bytes > 0,
            Format::Database => !has_journal,
            _ => !file.describes_agents(),
        })
    }

    /// Whether it is a root of passes, as a profile is. Its thread traces may lie beside their folders.
    pub fn has_passes(&self) -> bool {
        self.has_records() && self.result_files().iter().any(|file| file.pass.is_some())
    }

    /// The size of the files that hold records, as they lie on disk.
    pub fn bytes_of_records(&self) -> u64 {
        if self.has_records() { self.result_files().iter().map(|file| file.bytes).sum() } else { 0 }
    }
}

fn has_usual_ending(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let ending = Path::new(uncompressed_name(&name)).extension().unwrap_or_default();
    USUAL_ENDINGS.iter().any(|usual| ending.eq_ignore_ascii_case(usual))
}
