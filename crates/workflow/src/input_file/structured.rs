//! rocprofv3's input files: `{"jobs": [{key: value}]}`, as JSON or YAML.

use att_capture::Options;
use att_capture::options::{Definition, Ignored, Shape, parse_switch};
use att_model::{Code, Error, Result};

use super::job::{Job, check_count, located};
use super::node::Node;

pub const SHAPE: &str = r#"write it like {"jobs": [{"kernel_include_regex": "gemm"}]}, as JSON or YAML"#;

pub fn parse_json(text: &str) -> Result<Vec<Job>> {
    let invalid = |cause| Code::InputFileInvalid.error(format!("it is not valid JSON: {cause}"));
    let hint =
        "JSON has no comments, trailing commas or single quotes; 0xF needs quotes, and \\ is written \\\\";
    let document: Node = serde_json::from_str(text).map_err(|cause| invalid(cause).hint(hint))?;
    // JSON is YAML too, and only that parser tells how a number was spelled.
    if document.holds_fraction()
        && let Ok(jobs) = parse_yaml(text)
    {
        return Ok(jobs);
    }
    jobs(document)
}

pub fn parse_yaml(text: &str) -> Result<Vec<Job>> {
    let mut options = serde_saphyr::Options::default();
    // Kernels may well be called `y` or `on`; the switches read those words themselves.
    options.strict_booleans = true;
    options.with_snippet = false;
    options.non_finite_float_policy = serde_saphyr::NonFiniteFloatPolicy::AsString;
    let invalid = |cause| Code::InputFileInvalid.error(format!("it is not valid YAML: {cause}"));
    let hint = "indent with spaces, and put a regex in single quotes";
    let mut document: Node =
        serde_saphyr::from_str_with_options(text, options).map_err(|cause| invalid(cause).hint(hint))?;
    document.recall_spelling(text);
    jobs(document)
}

fn jobs(document: Node) -> Result<Vec<Job>> {
    let misshapen = |message: &str| Code::InputFileInvalid.error(message).hint(SHAPE);
    let Node::Map(mut keys) = document else {
        return Err(misshapen("it has no `jobs`"));
    };
    keys.retain(|(key, _)| key != "$schema");
    let Some(position) = keys.iter().position(|(key, _)| key.trim().eq_ignore_ascii_case("jobs")) else {
        return Err(misshapen("it has no `jobs`"));
    };
    let (_, jobs) = keys.remove(position);
    let jobs = match jobs {
        Node::List(jobs) if !jobs.is_empty() => jobs,
        only @ Node::Map(_) => vec![only],
        _ => return Err(misshapen("`jobs` lists no job")),
    };
    check_count(jobs.len())?;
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
    let mut jobs = jobs.into_iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
    for (key, _) in keys {
        let message = format!("`{key}` stands outside any job, and is passed over as in rocprofv3");
        jobs[0].notes.push(Code::OptionDropped.error(message).hint("move it into a job, or leave it out"));
    }
    Ok(jobs)
}

fn job(keys: Vec<(String, Node)>) -> Result<Job> {
    let mut job = Job::default();
    for (key, node) in keys {
        let words = node.words();
        if let Some(ignored) = Ignored::find(&key) {
            job.notes.extend(ignored.warning(&words.join(" ")));
            continue;
        }
        job.names_root |= key.trim().eq_ignore_ascii_case("output");
        match Definition::find(&key) {
            Ok(option) => job.set(option, &key, value(option, &key, &node)?)?,
            // An option that is turned off asks for nothing.
            Err(refusal) if refusal.code == Code::UnsupportedOption => {
                let off = words.iter().all(|word| word.is_empty() || parse_switch(word) == Ok(false));
                job.unsupported.extend((!off).then_some(refusal));
            }
            // rocprofv3 passes over keys that it does not know, so real files have them.
            Err(Error { message, hint, .. }) => {
                job.notes.push(Error { hint, ..Code::OptionDropped.error(message + ", and is passed over") });
            }
        }
    }
    Ok(job)
}

fn value(option: &Definition, key: &str, node: &Node) -> Result<String> {
    match (option.shape, node) {
        (_, Node::Null) => Ok(String::new()),
        (_, Node::Text(text)) => Ok(text.clone()),
        // An option that takes text gets `1.10` as it stands. One that takes a count gets 1000 for `1e3`.
        (_, Node::Inferred(scalar)) => {
            let is_taken = |text: &&String| option.set(&mut Options::default(), key, text.as_ref()).is_ok();
            Ok(scalar.spelling.as_ref().filter(is_taken).unwrap_or(&scalar.meaning).clone())
        }
        (_, Node::List(items)) if items.is_empty() => Ok(String::new()),
        // rocprofv3 wants some of these in a list of one.
        (Shape::Choice(_), Node::List(items)) if items.len() == 1 => value(option, key, &items[0]),
        (Shape::Sets(_), Node::List(items)) if !node.holds_map() => {
            let has_sets = items.iter().any(|item| matches!(item, Node::List(_)));
            let sets: Vec<_> = items.iter().map(|item| item.words().join(",")).collect();
            Ok(sets.join(if has_sets { ";" } else { "," }))
        }
        (Shape::List(_, separator), Node::List(_)) if !node.holds_map() => Ok(node.words().join(separator)),
        _ => Err(Code::InputFileInvalid
            .error(format!("{key} takes one value, not a list or a set of keys"))
            .hint("put the value in quotes if it starts with [ or {")),
    }
}
