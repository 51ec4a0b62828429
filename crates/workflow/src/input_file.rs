//! Input files: rocprofv3's JSON, YAML and `pmc:` lines, and the `input.txt` of rocprofv2.

mod counter_lines;
mod job;
mod legacy;
mod node;
mod structured;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use att_model::{Code, IoContext, Result};

pub use self::job::Job;
use self::job::located;

/// Larger files are refused.
pub const MAX_BYTES: usize = 1 << 20;

/// Reads the jobs of a file. There is at least one.
pub fn read(path: &Path) -> Result<Vec<Job>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .at("read", path)?;
    let place = path.display().to_string();
    let jobs = parse(&bytes).map_err(|error| located(&place, error))?;
    Ok(jobs.into_iter().map(|job| job.locate(&place)).collect())
}

/// Reads the jobs in a file's bytes. The content tells the kind, so a pipe or any name will do.
pub fn parse(bytes: &[u8]) -> Result<Vec<Job>> {
    if bytes.len() > MAX_BYTES {
        return Err(Code::InputFileInvalid
            .error("an input file may hold at most 1 MiB")
            .hint("check the path after -i"));
    }
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') {
        return Err(Code::InputFileInvalid.error("it is not a text file").hint("save it as UTF-8"));
    }
    let text = without_pasted_spaces(&text);
    let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
    match text.lines().map(str::trim).find(|line| !line.is_empty() && !is_comment(line)) {
        Some(first) if first.starts_with("```") => Err(Code::InputFileInvalid
            .error("it starts with a Markdown fence")
            .hint("remove the lines with ```")),
        None => Err(Code::InputFileInvalid.error("the file is empty").hint(structured::SHAPE)),
        Some(first) if first.starts_with(['{', '[']) => {
            // YAML can start so too, and it takes the trailing commas and comments that people type into JSON.
            structured::parse_json(&text)
                .or_else(|refusal| structured::parse_yaml(&text).map_err(|_| refusal))
        }
        Some(_) if counter_lines::recognises(&text) => counter_lines::parse(&text),
        Some(_) if legacy::recognises(&text) => legacy::parse(&text).map(|job| vec![job]),
        Some(_) => structured::parse_yaml(&text),
    }
}

/// Text from a web page has no-break spaces, which YAML does not take for indentation or after a key.
fn without_pasted_spaces(text: &str) -> String {
    let mend = |line: &str| {
        let (indent, rest) = line.split_at(line.len() - line.trim_start_matches([' ', '-', '\u{a0}']).len());
        indent.replace('\u{a0}', " ") + &rest.replacen(":\u{a0}", ": ", 1)
    };
    text.split_inclusive('\n').map(mend).collect()
}
