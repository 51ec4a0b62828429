//! rocprofv3's `%pid%`-style keys, in the output folder and the prefix.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::{Options, Rank};

/// What the keys stand for.
#[derive(Debug, Clone)]
pub struct Process {
    /// The machine.
    pub hostname: String,
    /// The process.
    pub pid: u32,
    /// Its place in a job.
    pub rank: Option<Rank>,
    /// The application and its arguments.
    pub command: Vec<OsString>,
    /// When it started.
    pub started: SystemTime,
}

impl Process {
    /// The calling process.
    pub fn current(options: &Options) -> Self {
        Self {
            hostname: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            pid: std::process::id(),
            rank: options.rank(),
            command: std::env::args_os().collect(),
            started: SystemTime::now(),
        }
    }

    /// Replaces each `%key%` and `{key}`. An unknown key stays; `%%` gives `%`, and `%{` gives `{`.
    pub fn expand(&self, pattern: &OsStr) -> OsString {
        let mut expanded = Vec::new();
        let mut rest = pattern.as_bytes();
        while let Some(&first) = rest.first() {
            let (value, length) = self.key_at(rest).unwrap_or((OsString::from_vec(vec![first]), 1));
            expanded.extend(value.as_bytes());
            rest = &rest[length..];
        }
        OsString::from_vec(expanded)
    }

    /// Whether the pattern gives this process another result than the other ranks of its job.
    pub fn is_singled_out_by(&self, pattern: &OsStr) -> bool {
        let rank = self.rank.map(|own| Rank { rank: own.rank ^ 1, ..own });
        Self { pid: self.pid ^ 1, rank, ..self.clone() }.expand(pattern) != self.expand(pattern)
    }

    /// The value and the length of the key that `text` starts with.
    fn key_at(&self, text: &[u8]) -> Option<(OsString, usize)> {
        if let [b'%', literal @ (b'%' | b'{'), ..] = text {
            return Some((OsStr::from_bytes(&[*literal]).into(), 2));
        }
        let variables = [("%env{", "}%"), ("%ENV{", "}%"), ("$env{", "}"), ("$ENV{", "}"), ("%q{", "}")];
        if let Some((name, length)) = variables.iter().find_map(|&(open, close)| between(text, open, close)) {
            let value = std::env::var_os(name).unwrap_or_default();
            return Some((
                value.to_string_lossy().trim_start_matches(BREAKS).replace(BREAKS, "_").into(),
                length,
            ));
        }
        if let Some((key, length)) = between(text, "%", "%").or_else(|| between(text, "{", "}")) {
            if let Some(position) = key.strip_prefix("arg").and_then(|digits| digits.parse::<usize>().ok()) {
                let word = self.words().nth(position);
                let separator = word.is_none() && text.get(length).is_some_and(|next| b"-/_".contains(next));
                return Some((word.unwrap_or_default().into(), length + usize::from(separator)));
            }
            if let Some(value) = self.value(key) {
                return Some((value, length));
            }
        }
        let short = [(b"%h", "hostname"), (b"%p", "pid"), (b"%r", "rank"), (b"%s", "size"), (b"%j", "job")];
        let (_, key) = short.iter().find(|(start, _)| text.starts_with(*start))?;
        // `%name%` is a misspelt key, not a short one with letters after it.
        between(text, "%", "%")
            .is_none_or(|(word, _)| word.len() == 1 || word[1..].starts_with('_'))
            .then_some(())?;
        Some((self.value(key)?, 2))
    }

    fn value(&self, key: &str) -> Option<OsString> {
        use rustix::process::{Pid, getpgrp, getppid, getsid};
        let arguments = |first| self.words().skip(first).collect::<Vec<_>>().join("_");
        let text = match key {
            "hostname" => self.hostname.clone(),
            "pid" => self.pid.to_string(),
            "ppid" => Pid::as_raw(getppid()).to_string(),
            "pgid" => Pid::as_raw(Some(getpgrp())).to_string(),
            "psid" => Pid::as_raw(getsid(None).ok()).to_string(),
            "psize" => siblings(Pid::as_raw(getppid())).to_string(),
            "rank" => self.rank.map_or(0, |own| own.rank).to_string(),
            "size" => self.rank.map_or(1, |own| own.size).to_string(),
            "nid" => self.rank.map_or(self.pid, |own| own.rank).to_string(),
            "job" => std::env::var("SLURM_JOB_ID").unwrap_or_else(|_| "0".to_owned()),
            "cwd" => return std::env::current_dir().ok().map(PathBuf::into_os_string),
            "launch_date" => self.local_time("ROCPROF_DATE_FORMAT", "%F"),
            "launch_time" => self.local_time("ROCPROF_TIME_FORMAT", "%F_%H.%M"),
            "tag" => self.tag(),
            "argv" => arguments(0),
            "args" => arguments(1),
            "argt" => self.tag() + &arguments(1),
            _ => return None,
        };
        Some(text.into())
    }

    /// The application's base name.
    pub fn tag(&self) -> String {
        let name = self.command.first().and_then(|program| Path::new(program).file_name());
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    fn words(&self) -> impl Iterator<Item = String> {
        let plain = |word: String| word.replace('/', "_").trim_start_matches(['.', '_']).into();
        crate::secrets::redacted(&self.command).into_iter().map(plain)
    }

    fn local_time(&self, variable: &str, default: &str) -> String {
        self.started_as(&std::env::var(variable).unwrap_or_else(|_| default.to_owned()))
    }

    /// The local time of the start, in a `strftime` format.
    pub fn started_as(&self, format: &str) -> String {
        let seconds = self.started.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as libc::time_t;
        let format = std::ffi::CString::new(format).unwrap_or_default();
        let mut text = [0u8; 256];
        // SAFETY: `tm` is plain data, the format ends in a zero, and `strftime` keeps within the length given.
        let length = unsafe {
            let mut time: libc::tm = std::mem::zeroed();
            libc::localtime_r(&seconds, &mut time);
            libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &time)
        };
        String::from_utf8_lossy(&text[..length]).into_owned()
    }
}

/// The characters that a variable's value must not bring into a path.
const BREAKS: [char; 3] = [' ', '\t', '/'];

/// The word that `text` starts with, between `open` and `close`, and the length of all three.
fn between<'a>(text: &'a [u8], open: &str, close: &str) -> Option<(&'a str, usize)> {
    let inside = text.strip_prefix(open.as_bytes())?;
    let length = inside.iter().position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')?;
    let word = str::from_utf8(&inside[..length]).ok()?;
    (length > 0 && inside[length..].starts_with(close.as_bytes()))
        .then_some((word, open.len() + length + close.len()))
}

fn siblings(parent: i32) -> usize {
    let children = std::fs::read_to_string(format!("/proc/{parent}/task/{parent}/children"));
    children.map_or(1, |pids| pids.split_whitespace().count().max(1))
}

/// The pattern that expands to exactly `path`, for handing on a folder whose keys are expanded already.
pub fn escape(path: &Path) -> PathBuf {
    let mut pattern = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        if byte == b'%' || byte == b'{' {
            pattern.push(b'%');
        }
        pattern.push(byte);
    }
    OsString::from_vec(pattern).into()
}
