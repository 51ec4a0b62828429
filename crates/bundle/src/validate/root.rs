//! The checks of a root as a whole: its raw files and its databases.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use att_capture::layout::is_compressed;
use att_capture::scan::{Role, Scan};
use att_model::{Code, Error, Result};

use super::result::{Finding, Level};

/// Whether the root is where a capture was taken, rather than a folder of bundles alone.
pub fn is_capture(scan: &Scan) -> bool {
    [Role::RawTrace, Role::CodeObject, Role::Journal].into_iter().any(|role| scan.has(role))
}

/// What is missing or damaged outside the bundles.
pub fn check(scan: &Scan, check_database: &dyn Fn(&Path) -> Result<()>) -> Vec<Finding> {
    let root = scan.root.display();
    let mut findings = Vec::new();
    let mut find = |level: Level, problem: Error| findings.push(level.finding(problem));
    if is_capture(scan) {
        for (role, what) in [(Role::RawTrace, "raw ATT trace"), (Role::CodeObject, "code object")] {
            if !scan.has(role) {
                let hint = "copy the whole root; to check a bundle alone, name its UI folder";
                find(
                    Level::Error,
                    Code::RawMissing.error(format!("missing non-empty {what} in {root}")).hint(hint),
                );
            }
        }
    } else if scan.ui_folders.is_empty() && !scan.has(Role::Sidecar) {
        let message = format!("missing non-empty decoded UI directory or raw ATT trace in {root}");
        let hint = "name a capture's output folder, or a ui_output_* folder in it";
        find(Level::Error, Code::NoTrace.error(message).hint(hint));
    } else {
        find(
            Level::Note,
            Code::RawMissing.error(format!("{root} has no raw trace, so it cannot be decoded again")),
        );
    }

    if !scan.has(Role::Database) {
        find(
            Level::Note,
            Code::DatabaseMissing.error(format!("{root} has no results database; the viewer needs none")),
        );
    }
    for problem in scan.files(Role::Database).filter_map(|path| check_database(path).err()) {
        find(Level::Error, problem);
    }
    for path in scan.files(Role::CodeObject).filter(|path| !is_code_object(path)) {
        let problem = Code::CodeObjectWrong.error(format!("{} is no ELF file", path.display()));
        find(Level::Error, problem.hint("copy it again"));
    }
    scan.warnings.iter().for_each(|problem| find(Level::Warning, problem.clone()));
    for path in scan.files(Role::Unfinished) {
        let problem =
            Code::UnfinishedWork.error(format!("{} was left by work that has not finished", path.display()));
        find(Level::Warning, problem.hint("if no att-launch is at work here, delete it"));
    }
    findings
}

fn is_code_object(path: &Path) -> bool {
    let mut magic = [0; 4];
    is_compressed(path)
        || File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok_and(|()| magic == *b"\x7FELF")
}
