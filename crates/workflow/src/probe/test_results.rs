//! What the self-test found, in a form that is fit to be posted.

use att_model::{Origin, printable};
use serde::Serialize;

use super::privacy::Privacy;
use super::report::Report;
use super::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    Skipped,
}

/// What a check has to say, if it did not fail.
pub type Outcome = Result<(Verdict, String), String>;

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub detail: String,
}

/// The result of the self-test.
#[derive(Debug)]
pub struct TestResults<'a> {
    /// No check failed.
    pub passed: bool,
    pub(super) checks: Vec<Check>,
    /// Where the traces came from.
    pub(super) origin: Option<Origin>,
    pub(super) machine: &'a Report,
    /// The logs and captures, if they were kept.
    pub(super) folder: Option<String>,
}

impl TestResults<'_> {
    /// For JSON.
    pub fn object(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Object<T> {
            #[serde(flatten)]
            redacted: T,
            /// Not redacted, as scripts open it.
            folder: Option<String>,
        }
        let Self { passed, checks, origin, machine, .. } = self;
        let all =
            serde_json::json!({"passed": passed, "checks": checks, "origin": origin, "machine": machine});
        Object { redacted: Privacy::new().json(all), folder: self.folder.clone() }
    }

    /// For people.
    pub fn text(&self) -> String {
        let mut lines = text::inventory(self.machine, false);
        lines.extend(self.machine.warnings.iter().map(|warning| format!("Warning       {warning}")));
        lines.push(String::new());
        for Check { name, verdict, detail } in &self.checks {
            let mut head = format!("{:<8}{name}", format!("{verdict:?}").to_lowercase());
            lines.extend(detail.lines().map(|line| format!("{:<29}{line}", std::mem::take(&mut head))));
        }
        lines.push(String::new());
        if let Some(label) = self.origin.and_then(Origin::label) {
            lines.push(format!("This was no test of hardware: the traces are {label}."));
        }
        lines.push(match self.checks.iter().filter(|check| check.verdict == Verdict::Failed).count() {
            0 => "The self-test passed.".into(),
            failed => {
                format!("{failed} of {} checks failed. Paste this report into a bug.", self.checks.len())
            }
        });
        if let Some(folder) = &self.folder {
            lines.push(format!("The logs and captures are in {folder}"));
        }
        let text: String = lines.iter().map(|line| format!("{}\n", printable(line))).collect();
        Privacy::new().text(&text)
    }
}
