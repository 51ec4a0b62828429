//! Whether a decode counts as failed.

use att_model::{Code, EngineHealth, Error};

use super::result::{Decoded, DecodedDispatch};

impl Decoded {
    /// The engines' problems in this decode. Those of a kept bundle were told when it was written.
    pub fn new_problems(&self) -> impl Iterator<Item = &Error> {
        self.dispatches.iter().filter(|dispatch| !dispatch.kept).flat_map(DecodedDispatch::problems)
    }

    /// It fails if a bundle was not replaced, if a file is of no use, or if no file has any data.
    pub fn failure(&self) -> Option<Error> {
        if let Some(refusal) = self.refusal() {
            return Some(refusal.clone());
        }
        // Some engines without data are normal: a small grid does not reach them all.
        let mut engines = self.dispatches.iter().flat_map(|dispatch| &dispatch.engines);
        let no_data = engines.all(|engine| engine.has(Code::TraceEmpty) || engine.has(Code::TraceAllZeros));
        let fatal: Vec<_> = self
            .new_problems()
            .filter(|problem| no_data || problem.is_any(&EngineHealth::UNUSABLE))
            .collect();
        let first = *fatal.first()?;
        let rest = match self.dispatches.iter().filter(|dispatch| dispatch.failed).count() {
            0 => "everything else was written",
            1 => "no bundle was written for that dispatch",
            _ => "no bundle was written for some dispatches",
        };
        let message = match fatal.len() {
            1 => format!("{}; {rest}", first.message),
            count => format!("{count} traces could not be decoded in full, as the warnings say; {rest}"),
        };
        Some(Error { message, ..first.clone() })
    }
}
