//! `--attach`: ROCm's attach program loads the tool into a process that is already running.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use att_model::{Code, Result};
use att_rocm::search_path::find_program;

use crate::environment::{TOOL_LIBRARIES, Variables};

/// A process has this loaded only if it was started ready for an attach.
const ATTACH_LIBRARY: &str = "/librocprofiler-sdk-attach.so";
/// The second is its name before ROCm 7.12.
const PROGRAMS: [&str; 2] = ["rocprof-attach", "rocprofv3-attach"];

/// A running process to capture in place of an application.
#[derive(Debug, Clone)]
pub struct Attach {
    pid: u32,
    /// Without it, the capture ends at Enter or Ctrl-C.
    milliseconds: Option<u64>,
    with_children: bool,
    /// The ROCm that the process has loaded.
    pub(crate) rocm: PathBuf,
    pub(crate) program: OsString,
}

impl Attach {
    /// Checks that the process can be attached to, and gives its command line too.
    pub fn to(pid: u32, milliseconds: Option<u64>, with_children: bool) -> Result<(Self, Vec<OsString>)> {
        let read = |name: &str| {
            fs::read(format!("/proc/{pid}/{name}")).map_err(|cause| {
                let error = Code::AttachImpossible.error(format!("cannot attach to process {pid}: {cause}"));
                error.hint("give the id of a running process of your own")
            })
        };
        let maps = read("maps")?;
        // ROCm 7.2 would report success, and trace nothing.
        let rocm = rocm_of(&String::from_utf8_lossy(&maps)).ok_or_else(|| {
            Code::AttachImpossible.error(format!("process {pid} is not ready for an attach")).hint(
                "start it with ROCP_TOOL_ATTACH=1 and no tool, on ROCm 7.1 or later, and let it use the GPU first",
            )
        })?;
        let own = PROGRAMS.iter().map(|name| rocm.join("bin").join(name)).find(|program| program.is_file());
        let program = own.or_else(|| PROGRAMS.into_iter().find_map(find_program)).ok_or_else(|| {
            let message = format!("{} is neither in {} nor on PATH", PROGRAMS[0], rocm.join("bin").display());
            Code::AttachImpossible.error(message).hint("install the package rocprofiler-sdk of that ROCm")
        })?;
        let line = read("cmdline")?;
        let words = line.strip_suffix(b"\0").unwrap_or(&line).split(|&byte| byte == 0);
        let command = words.map(|word| OsStr::from_bytes(word).to_owned()).collect();
        Ok((Self { pid, milliseconds, with_children, rocm, program: program.into() }, command))
    }

    /// The flags that ask for it.
    pub(crate) fn flags(&self) -> Vec<String> {
        let duration = self.milliseconds.map(|time| format!("--attach-duration-msec={time}"));
        let children = (!self.with_children).then(|| "--attach-children=false".to_owned());
        [Some(format!("--attach={}", self.pid)), duration, children].into_iter().flatten().collect()
    }

    /// The attach program's variables, from those that an application would have got.
    ///
    /// ROCm copies only names that start with `ROCP` to the process. Every release reads its arguments from variables.
    pub(crate) fn variables(&self, mut variables: Variables, tool: &Path) -> Variables {
        variables.retain(|(name, _)| name.starts_with("ROCP") && name != TOOL_LIBRARIES);
        let own = [
            (TOOL_LIBRARIES, None),
            ("ROCPROF_ATTACH_TOOL_LIBRARY", Some(tool.into())),
            ("ROCPROF_ATTACH_PID", Some(self.pid.to_string().into())),
            ("ROCPROF_ATTACH_DURATION", self.milliseconds.map(|time| time.to_string().into())),
            ("ROCPROF_ATTACH_CHILDREN", Some(u8::from(self.with_children).to_string().into())),
        ];
        variables.extend(own.map(|(name, value)| (name.to_owned(), value)));
        variables
    }
}

/// The folder above the attach library's, by the text of `/proc/PID/maps`.
fn rocm_of(maps: &str) -> Option<PathBuf> {
    let line = maps.lines().find(|line| line.contains(ATTACH_LIBRARY))?;
    let library = Path::new(&line[line.find('/')?..]);
    Some(library.parent()?.parent()?.to_owned())
}
