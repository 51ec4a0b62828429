//! rocprofv3's text files: each `pmc: A B` line is a run of the application.

use att_capture::options::Definition;
use att_model::{Code, Result};

use super::job::{Job, check_count, located};

/// Whether the text has such a line, and is neither a job file nor rocprofv2's for a thread trace.
pub fn recognises(text: &str) -> bool {
    let sections: Vec<_> = text.lines().filter_map(section).map(|(name, _)| name).collect();
    let has = |name: &str| sections.iter().any(|section| section.trim_matches(['"', '\'']) == name);
    has("pmc") && !has("att") && !has("jobs")
}

pub fn parse(text: &str) -> Result<Vec<Job>> {
    let (mut jobs, mut notes) = (Vec::new(), Vec::new());
    for (number, line) in (1..).zip(text.lines()) {
        let place = format!("line {number}");
        match section(line) {
            Some((name, counters)) if name == "pmc" => {
                jobs.push(job(counters).map_err(|error| located(&place, error))?);
            }
            // Files from rocprof 1 often have an empty `kernel:` or `gpu:`.
            Some((_, value)) if value.trim().is_empty() => {}
            _ if without_comment(line).trim().is_empty() => {}
            _ => {
                let hint = "only `pmc:` lines are read, as in rocprofv3; give the rest as flags";
                notes.push(Code::OptionDropped.error(format!("{place} is passed over")).hint(hint));
            }
        }
    }
    check_count(jobs.len())?;
    jobs[0].notes = notes;
    Ok(jobs)
}

fn job(counters: &str) -> Result<Job> {
    if counters.trim().is_empty() {
        return Err(Code::InputFileInvalid
            .error("`pmc:` names no counter")
            .hint("write it like pmc: SQ_WAVES"));
    }
    let mut job = Job { is_counter_line: true, ..Job::default() };
    job.set(Definition::find("pmc")?, "pmc", counters.to_owned())?;
    Ok(job)
}

/// The word before a line's colon, in lower case, and the rest.
fn section(line: &str) -> Option<(String, &str)> {
    let (name, rest) = without_comment(line).split_once(':')?;
    Some((name.trim().to_lowercase(), rest))
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or_default()
}
