//! Reading back what a run of the self-test recorded.

use std::fs::File;
use std::io::BufReader;
use std::ops::ControlFlow;
use std::path::Path;

use att_capture::journal::Journal;
use att_capture::layout::{RECORDS, process_folders};
use att_model::service::ServiceRecord;
use att_model::{IoContext, Result};

/// Gives each record of each process with its journal, and returns the journals.
pub(super) fn read(root: &Path, mut visit: impl FnMut(&Journal, &ServiceRecord<'_>)) -> Result<Vec<Journal>> {
    let mut journals = Vec::new();
    for folder in process_folders(root)? {
        let (journal, path) = (Journal::read(&folder)?, folder.join(RECORDS));
        // A process that recorded nothing has no such file.
        if path.exists() {
            att_capture::records::read(
                BufReader::new(File::open(&path).at("read", &path)?),
                &path,
                &mut |record| {
                    visit(&journal, record);
                    ControlFlow::Continue(())
                },
            )?;
        }
        journals.push(journal);
    }
    Ok(journals)
}
