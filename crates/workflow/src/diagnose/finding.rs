//! What a diagnosis says.

use att_capture::Options;
use att_capture::options::Definition;
use att_model::{Code, Error, Result};

use crate::command_line;

/// How many kernels a message lists.
pub const LISTED: usize = 5;

/// Options and their new values.
pub type Fix = Vec<(&'static str, String)>;

/// One thing that is wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// Its code, its cause and what to do.
    pub error: Error,
    /// The options that another run should change; empty if none is known to help.
    pub fix: Fix,
}

impl Finding {
    pub(super) fn new(code: Code, message: String, hint: impl Into<String>) -> Self {
        code.error(message).hint(hint).into()
    }

    /// A finding whose hint is `advice`, with the flags of `fix` in place of its `{}`.
    pub(super) fn with_fix(code: Code, message: String, advice: &str, fix: Fix) -> Self {
        let hint = advice.replace("{}", &att_model::shell_quoted(&flags(&fix)));
        Self { error: code.error(message).hint(hint), fix }
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self { error, fix: Fix::new() }
    }
}

/// A fix as the words of a command line.
pub fn flags(fix: &Fix) -> Vec<String> {
    let words = |(key, value): &(&str, String)| {
        command_line::flag(Definition::find(key).expect("a fix names an option"), value.as_ref())
    };
    fix.iter().flat_map(words).collect()
}

/// What is wrong with a capture.
#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// Why it holds nothing of use, if so.
    pub failure: Option<Finding>,
    /// All else.
    pub warnings: Vec<Finding>,
}

impl Diagnosis {
    /// The changes of all findings. Where two change one option, the graver one decides.
    pub fn fix(&self) -> Fix {
        let mut fix = Fix::new();
        for finding in self.failure.iter().chain(&self.warnings) {
            if finding.fix.iter().all(|(key, _)| fix.iter().all(|(taken, _)| taken != key)) {
                fix.extend(finding.fix.iter().cloned());
            }
        }
        fix
    }

    /// `options` with [`Self::fix`] applied.
    pub fn mend(&self, options: &Options) -> Result<Options> {
        let mut mended = options.clone();
        self.fix().iter().try_for_each(|(key, value)| mended.set(key, value))?;
        mended.validate()?;
        Ok(mended)
    }
}
