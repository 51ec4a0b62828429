//! rocprofv3's input files: `{"jobs": [{key: value}]}`, as JSON or YAML.

use std::fmt;

use att_capture::options::{Definition, Shape, UNSUPPORTED_OPTION, parse_switch};
use att_model::{Error, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{INVALID, Job, located, other_formats, require_tracing};

pub const SHAPE: &str = r#"write it like {"jobs": [{"kernel_include_regex": "gemm"}]}, as JSON or YAML"#;

/// Each job is a run of the application.
const MAX_JOBS: usize = 256;

pub fn parse_json(text: &str) -> Result<Vec<Job>> {
    let invalid = |cause| Error::new(INVALID, format!("it is not valid JSON: {cause}"));
    let hint =
        "JSON has no comments, trailing commas or single quotes; 0xF needs quotes, and \\ is written \\\\";
    jobs(serde_json::from_str(text).map_err(|cause| invalid(cause).hint(hint))?)
}

pub fn parse_yaml(text: &str) -> Result<Vec<Job>> {
    let mut options = serde_saphyr::Options::default();
    // Kernels may well be called `y` or `on`; the switches read those words themselves.
    options.strict_booleans = true;
    options.with_snippet = false;
    let invalid = |cause| Error::new(INVALID, format!("it is not valid YAML: {cause}"));
    let hint = "indent with spaces, and put a regex in single quotes";
    jobs(serde_saphyr::from_str_with_options(text, options).map_err(|cause| invalid(cause).hint(hint))?)
}

fn jobs(document: Node) -> Result<Vec<Job>> {
    let misshapen = |message: &str| Error::new(INVALID, message).hint(SHAPE);
    let Node::Map(mut keys) = document else {
        return Err(misshapen("it has no `jobs`"));
    };
    keys.retain(|(key, _)| key != "$schema");
    let Some(position) = keys.iter().position(|(key, _)| key.trim().eq_ignore_ascii_case("jobs")) else {
        return Err(misshapen("it has no `jobs`"));
    };
    let (_, jobs) = keys.remove(position);
    if let Some((other, _)) = keys.first() {
        return Err(misshapen(&format!("`{other}` stands beside `jobs`, outside any job")));
    }
    let jobs = match jobs {
        Node::List(jobs) if !jobs.is_empty() => jobs,
        only @ Node::Map(_) => vec![only],
        _ => return Err(misshapen("`jobs` lists no job")),
    };
    if jobs.len() > MAX_JOBS {
        let message = format!("it has {} jobs, and the limit is {MAX_JOBS}", jobs.len());
        return Err(Error::new(INVALID, message).hint("split the file"));
    }
    let several = jobs.len() > 1;
    let read = |(index, node): (usize, Node)| {
        let place = format!("job {}", index + 1);
        match node {
            Node::Map(keys) if several => {
                job(keys).map(|job| job.locate(&place)).map_err(|error| located(&place, error))
            }
            Node::Map(keys) => job(keys),
            _ => Err(misshapen(&format!("{place} is no set of keys and values"))),
        }
    };
    jobs.into_iter().enumerate().map(read).collect()
}

fn job(keys: Vec<(String, Node)>) -> Result<Job> {
    let mut job = Job::default();
    for (key, node) in keys {
        let words = node.words();
        match key.trim().to_lowercase().replace('-', "_").as_str() {
            "advanced_thread_trace" | "att" => {
                job.unsupported.extend(words.first().and_then(|switch| require_tracing(switch).err()));
            }
            // The results database always lists every dispatch.
            "kernel_trace" => {}
            "output_format" => job.notes.extend(other_formats(&words.join(","))),
            _ => match Definition::find(&key) {
                Ok(option) => job.set(option, &key, value(option, &key, &node)?)?,
                // An option that is turned off asks for nothing.
                Err(refusal) if refusal.code == UNSUPPORTED_OPTION => {
                    let off = words.iter().all(|word| word.is_empty() || parse_switch(word) == Ok(false));
                    job.unsupported.extend((!off).then_some(refusal));
                }
                Err(refusal) => return Err(refusal),
            },
        }
    }
    Ok(job)
}

fn value(option: &Definition, key: &str, node: &Node) -> Result<String> {
    match (option.shape, node) {
        (_, Node::Null) => Ok(String::new()),
        (_, Node::Text(text)) => Ok(text.clone()),
        (Shape::List(_, separator), Node::List(_)) if !node.holds_map() => Ok(node.words().join(separator)),
        _ => Err(Error::new(INVALID, format!("{key} takes one value, not a list or a set of keys"))
            .hint("put the value in quotes if it starts with [ or {")),
    }
}

/// A value of either format. Unlike `serde_json::Value`, it keeps a key that is given twice.
#[derive(Debug)]
enum Node {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// The scalars in it, at any depth.
    fn words(&self) -> Vec<&str> {
        match self {
            Self::Null => Vec::new(),
            Self::Text(text) => vec![text],
            Self::List(items) => items.iter().flat_map(Self::words).collect(),
            Self::Map(keys) => keys.iter().flat_map(|(_, value)| value.words()).collect(),
        }
    }

    fn holds_map(&self) -> bool {
        match self {
            Self::List(items) => items.iter().any(Self::holds_map),
            other => matches!(other, Self::Map(_)),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! scalars_as_text {
    ($($visit:ident $scalar:ty),*) => {
        $(fn $visit<E>(self, scalar: $scalar) -> Result<Node, E> {
            Ok(Node::Text(scalar.to_string()))
        })*
    };
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text, a number, a list or a set of keys")
    }

    scalars_as_text!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_f64 f64, visit_str &str);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut keys: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| keys.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}
