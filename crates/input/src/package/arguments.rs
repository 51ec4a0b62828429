//! Copies of a capture's records without the application's arguments. The program's name stays.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use att_formats::archive::Content;
use att_formats::rocpd::Redacted;
use att_model::{Code, Error, IoContext, Result};
use att_rocm::Mapping;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::input::Input;

/// A file that holds a command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Record {
    Manifest,
    Journal,
    Database,
    /// rocprofv3's `results.json`.
    ResultsJson,
}

impl Input {
    /// What is packed for the file: itself, a copy without the arguments, or nothing.
    pub(super) fn without_arguments(
        &self,
        path: &Path,
        record: Record,
        is_users: bool,
    ) -> Result<Option<Content>> {
        if !path.is_file() {
            return Ok(None);
        }
        let copy = self.scratch.new_folder()?.join("copy");
        let outcome = match record {
            Record::Manifest => manifest(path, &copy),
            Record::Journal => journal(path, &copy),
            Record::Database => att_formats::rocpd::copy_without_arguments(path, &copy),
            Record::ResultsJson => results_json(path, &copy),
        };
        let size = |file: &Path| fs::metadata(file).map(|facts| facts.len()).at("read", file);
        Ok(match outcome {
            Ok(Redacted::Copied) => Some(Content::Substitute(copy.clone(), size(&copy)?)),
            Ok(Redacted::Unrelated) if !is_users => None,
            Ok(Redacted::Unchanged | Redacted::Unrelated) => Some(Content::File(size(path)?)),
            Err(cause) if cause.is_any(&[Code::JsonInvalid, Code::DatabaseInvalid]) => {
                let message = format!("{}; it may hold the application's arguments", cause.message);
                self.warn([Code::LeftOut.error(message)]);
                None
            }
            Err(cause) => return Err(cause),
        })
    }
}

fn unparsed(path: &Path, cause: &serde_json::Error) -> Error {
    Code::JsonInvalid.error(format!("cannot read {}: {cause}", path.display()))
}

/// Cuts a list of words after the first `kept`. Returns whether there was more.
fn cut(words: Option<&mut Value>, kept: usize) -> bool {
    let Some(words) = words.and_then(Value::as_array_mut).filter(|words| words.len() > kept) else {
        return false;
    };
    words.truncate(kept);
    true
}

fn manifest(path: &Path, copy: &Path) -> Result<Redacted> {
    let bytes = fs::read(path).at("read", path)?;
    let original: Value =
        serde_json::from_slice(att_model::without_bom(&bytes)).map_err(|cause| unparsed(path, &cause))?;
    let mut manifest = original.clone();
    cut(manifest.get_mut("application"), 1);
    let words = original["command"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let words: Vec<&str> = words.collect();
    let kept = words.iter().position(|&word| word == "--").map_or(1, |separator| separator + 2);
    if cut(manifest.get_mut("command"), kept) {
        manifest["command_display"] =
            shlex::try_join(words.into_iter().take(kept)).unwrap_or_default().into();
    }
    // It names other people's processes.
    let warnings = manifest.get_mut("warnings").and_then(Value::as_array_mut).into_iter().flatten();
    for warning in warnings.filter(|warning| warning["code"] == "gpu_busy") {
        warning["message"] = "the GPU was in use; other work can distort the trace".into();
    }
    if manifest == original {
        return Ok(Redacted::Unchanged);
    }
    fs::write(copy, format!("{manifest:#}\n")).at("write", copy).map(|()| Redacted::Copied)
}

fn journal(path: &Path, copy: &Path) -> Result<Redacted> {
    const KEY: &[u8] = b"\"command\"";
    let mut lines = BufReader::new(File::open(path).at("read", path)?);
    let mut out = BufWriter::new(File::create_new(copy).at("write", copy)?);
    let (mut line, mut outcome) = (Vec::new(), Redacted::Unchanged);
    while lines.read_until(b'\n', &mut line).at("read", path)? > 0 {
        if memchr::memmem::find(&line, KEY).is_some() {
            // A torn line is dropped, as readers pass over it anyway.
            let mut entry: Option<Value> = serde_json::from_slice(att_model::without_bom(&line)).ok();
            if entry.as_mut().is_none_or(|entry| cut(entry.pointer_mut("/process/command"), 1)) {
                line = entry.map(|entry| format!("{entry}\n").into_bytes()).unwrap_or_default();
                outcome = Redacted::Copied;
            }
        }
        out.write_all(&line).at("write", copy)?;
        line.clear();
    }
    out.flush().at("write", copy).map(|()| outcome)
}

/// The file can be gigabytes, so only the metadata are parsed.
fn results_json(path: &Path, copy: &Path) -> Result<Redacted> {
    const TOP: &str = "rocprofiler-sdk-tool";
    type Process<'a> = BTreeMap<String, &'a RawValue>;
    let bytes = Mapping::open(path)?;
    if memchr::memmem::find(&bytes[..bytes.len().min(4096)], TOP.as_bytes()).is_none() {
        return Ok(Redacted::Unrelated);
    }
    let file: BTreeMap<String, Vec<Process<'_>>> =
        serde_json::from_slice(att_model::without_bom(&bytes)).map_err(|cause| unparsed(path, &cause))?;
    let processes = file.get(TOP).map_or(&[][..], Vec::as_slice);
    let (mut metadata, mut outcome) = (Vec::new(), Redacted::Unchanged);
    for process in processes {
        let text = process.get("metadata").map_or("null", |raw| raw.get());
        let mut value: Value = serde_json::from_str(text).map_err(|cause| unparsed(path, &cause))?;
        let had_environment = value.as_object_mut().and_then(|keys| keys.remove("environment")).is_some();
        if cut(value.get_mut("command"), 1) || had_environment {
            outcome = Redacted::Copied;
        }
        metadata.push(to_raw_value(&value).map_err(|cause| unparsed(path, &cause))?);
    }
    if outcome == Redacted::Copied {
        let mut processes = processes.to_vec();
        for (process, metadata) in processes.iter_mut().zip(&metadata) {
            process.insert("metadata".into(), metadata);
        }
        let mut out = BufWriter::new(File::create_new(copy).at("write", copy)?);
        let written = serde_json::to_writer(&mut out, &BTreeMap::from([(TOP, processes)]));
        written.map_err(io::Error::from).and_then(|()| out.flush()).at("write", copy)?;
    }
    Ok(outcome)
}
