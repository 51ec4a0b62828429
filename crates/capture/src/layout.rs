//! The folders and file names of a capture root.
//!
//! Each process writes into a folder of its own, since forks share every id of the SDK. The raw
//! files have rocprofv3's names, so that its viewer and ours open either tool's.

pub mod bundle;
pub mod prefix;
pub mod triggers;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use att_model::{Error, IoContext, Result};

/// The journal's name in a process folder.
pub const JOURNAL: &str = "journal.jsonl";

/// The file of the other services' records in a process folder.
pub const RECORDS: &str = "records.bin";

/// The file with the text of a process's instructions: beside its journal, or without one beside its traces.
pub const DISASSEMBLY: &str = "disassembly.json.gz";

/// The manifest's name in a root that the launcher made.
pub const MANIFEST: &str = "att_manifest.json";

/// In a shared root, each rank's part of the manifest is named by this, the rank and `.json`.
pub const RANK_MANIFEST_PREFIX: &str = "att_manifest_rank_";

/// The file by which an archive says that its bundles were left out on purpose.
pub const RAW_NOTE: &str = "att_raw_package.json";

/// How the name of a results database ends.
pub const DATABASE_SUFFIX: &str = "_results.db";

/// The folder, in a process folder, through which a running process is asked for a trace.
pub const TRIGGERS: &str = ".att-triggers";

const ENGINE: &str = "_shader_engine_";
const CODE_OBJECT: &str = "_code_object_id_";

/// Whether a file's name is that of the launcher's manifest, or of one of its ranks'.
pub fn is_manifest(name: &str) -> bool {
    let rank = name.strip_prefix(RANK_MANIFEST_PREFIX).and_then(|rest| rest.strip_suffix(".json"));
    name == MANIFEST || rank.and_then(decimal).is_some()
}

/// This machine's name.
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Makes `root/<host>-<pid>`, and the root if need be.
///
/// A pid comes again after `exec`, in time, and in each container, so a name that is taken gets
/// `.2`, `.3` and so on. `mkdir` decides, which is atomic on network file systems too.
pub fn create_process_folder(root: &Path, host: &str, pid: u32) -> Result<PathBuf> {
    fs::create_dir_all(root).at("create", root)?;
    create_new_folder(root, &format!("{}-{pid}", file_name_part(host)))
}

/// Makes the first of `name`, `name.2`, `name.3` and so on that `root` does not have.
pub fn create_new_folder(root: &Path, name: &str) -> Result<PathBuf> {
    let mut folder = root.join(name);
    for attempt in 2_u64.. {
        match fs::create_dir(&folder) {
            Ok(()) => break,
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                folder = root.join(format!("{name}.{attempt}"));
            }
            Err(cause) => return Err(Error::io("create", &folder, &cause)),
        }
    }
    Ok(folder)
}

/// The folders in `root` that hold a journal, sorted; `root` itself if it is one.
pub fn process_folders(root: &Path) -> Result<Vec<PathBuf>> {
    if root.join(JOURNAL).is_file() {
        return Ok(vec![root.to_owned()]);
    }
    let mut folders = Vec::new();
    for entry in fs::read_dir(root).at("read", root)? {
        let folder = entry.at("read", root)?.path();
        if folder.join(JOURNAL).is_file() {
            folders.push(folder);
        }
    }
    folders.sort();
    Ok(folders)
}

/// Where the bundles of a process go: to the root, unless another process has traces there too.
pub fn bundle_folder(process_folder: &Path) -> &Path {
    let has_traces = |folder: &PathBuf| {
        let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.any(|entry| TraceFile::parse(&entry.file_name().to_string_lossy()).is_some())
    };
    let root = process_folder.parent().unwrap_or(process_folder);
    let processes = process_folders(root).unwrap_or_default();
    let shared = processes.iter().filter(|&folder| folder != process_folder).any(has_traces);
    if shared { process_folder } else { root }
}

/// Keeps text from outside from leaving its folder, hiding its file or splitting a name's fields.
fn file_name_part(text: &str) -> String {
    let keep = |character: char| character.is_ascii_alphanumeric() || character == '.';
    let part: String = text.chars().take(64).map(|each| if keep(each) { each } else { '-' }).collect();
    match part.trim_start_matches(['.', '-']) {
        "" => "unknown".to_owned(),
        part => part.to_owned(),
    }
}

/// The name of one shader engine's trace: `<prefix>_<agent>_shader_engine_<se>_<dispatch>.att`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TraceFile {
    /// The pid, or what rocprofv3 was given as `-o`. It may hold underscores, or be empty.
    pub prefix: String,
    /// The GPU's handle.
    pub agent: u64,
    /// The dispatch id.
    pub dispatch_id: u64,
    /// The shader engine.
    pub shader_engine: u32,
}

impl TraceFile {
    /// The file's name.
    pub fn name(&self) -> String {
        format!("{}_{}{ENGINE}{}_{}.att", self.prefix, self.agent, self.shader_engine, self.dispatch_id)
    }

    /// Reads a name that ends in `.att`, compressed or not.
    pub fn parse(name: &str) -> Option<Self> {
        let (head, tail) = stem(name, &[".att"])?.rsplit_once(ENGINE)?;
        let (prefix, agent) = head.rsplit_once('_').unwrap_or(("", head));
        let (shader_engine, dispatch_id) = tail.split_once('_')?;
        Some(Self {
            prefix: prefix.to_owned(),
            agent: decimal(agent)?,
            dispatch_id: decimal(dispatch_id)?,
            shader_engine: decimal(shader_engine)?.try_into().ok()?,
        })
    }
}

/// The name of a code object: `<prefix>_<gfx>_code_object_id_<id>.out`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodeObjectFile {
    /// As in [`TraceFile`].
    pub prefix: String,
    /// The chip, such as `gfx942`.
    pub gfx_target: String,
    /// The SDK's id.
    pub id: u64,
}

impl CodeObjectFile {
    /// The file's name.
    pub fn name(&self) -> String {
        format!("{}_{}{CODE_OBJECT}{}.out", self.prefix, file_name_part(&self.gfx_target), self.id)
    }

    /// Reads a name that ends in `.out` or `.hsaco`, compressed or not.
    pub fn parse(name: &str) -> Option<Self> {
        let (head, id) = stem(name, &[".out", ".hsaco"])?.rsplit_once(CODE_OBJECT)?;
        let (prefix, gfx_target) = head.rsplit_once('_').unwrap_or(("", head));
        Some(Self { prefix: prefix.to_owned(), gfx_target: gfx_target.to_owned(), id: decimal(id)? })
    }
}

/// The name before one of `endings`, in any letter case, compressed or not.
pub(crate) fn stem<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    if name.starts_with(att_model::PARTIAL_PREFIX) {
        return None;
    }
    endings.iter().find_map(|ending| without_ending(uncompressed_name(name), ending))
}

/// The name without the `.zst` or `.gz` that a raw file may have.
pub fn uncompressed_name(name: &str) -> &str {
    [".zst", ".gz"].iter().find_map(|ending| without_ending(name, ending)).unwrap_or(name)
}

/// Whether a raw file must be unpacked before it is read.
pub fn is_compressed(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    uncompressed_name(&name) != name
}

fn without_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(stem)
}

fn decimal(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip_whatever_the_prefix_holds() {
        for prefix in ["4711", "my_run_2", "a_shader_engine_1_2", "x_code_object_id_3", "é", ""] {
            let trace = TraceFile { prefix: prefix.into(), agent: 406, dispatch_id: 17, shader_engine: 3 };
            assert_eq!(TraceFile::parse(&trace.name()), Some(trace));
            let object = CodeObjectFile { prefix: prefix.into(), gfx_target: "gfx1250-strict".into(), id: 9 };
            assert_eq!(CodeObjectFile::parse(&object.name()), Some(object));
        }
    }

    #[test]
    fn names_are_those_of_rocprofv3() {
        let trace = TraceFile::parse("416215_406_shader_engine_0_2.ATT.zst").unwrap();
        assert_eq!(trace.name(), "416215_406_shader_engine_0_2.att");
        assert_eq!((trace.agent, trace.shader_engine, trace.dispatch_id), (406, 0, 2));
        let object = CodeObjectFile::parse("out_gfx950_code_object_id_12.hsaco").unwrap();
        assert_eq!(object.name(), "out_gfx950_code_object_id_12.out");
    }

    #[test]
    fn other_names_are_refused() {
        for name in [
            "trace.att",
            "1_2_shader_engine_0.att",
            "1_2_shader_engine_+0_1.att",
            "1_2_shader_engine_4294967296_1.att",
            ".att-partial-1_2_shader_engine_0_1.att",
            "éé",
        ] {
            assert_eq!(TraceFile::parse(name), None, "{name}");
        }
        assert_eq!(CodeObjectFile::parse("a.out"), None);
    }

    #[test]
    fn a_pid_that_comes_again_gets_a_new_folder() {
        let root = tempfile::tempdir().unwrap();
        let make = |host| create_process_folder(&root.path().join("new"), host, 7).unwrap();
        let folders = [make("node"), make("node"), make("node"), make("../a/b")];
        let names = folders.each_ref().map(|folder| folder.file_name().unwrap());
        assert_eq!(names, ["node-7", "node-7.2", "node-7.3", "a-b-7"]);
        fs::write(folders[1].join(JOURNAL), "").unwrap();
        assert_eq!(process_folders(&root.path().join("new")).unwrap(), folders[1..2]);
        assert_eq!(process_folders(&folders[1]).unwrap(), folders[1..2]);
    }
}
