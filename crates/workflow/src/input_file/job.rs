//! What an input file asks for, in whichever format.

use att_capture::Options;
use att_capture::options::Definition;
use att_model::{Code, Error, Result};

/// One run of the application.
#[derive(Debug, Clone, Default)]
pub struct Job {
    /// The options that the file sets, with values that they take.
    pub settings: Vec<(&'static Definition, String)>,
    /// What the file asks for that cannot be done.
    pub unsupported: Vec<Error>,
    /// What is done otherwise than the file says, with no effect on the traces.
    pub notes: Vec<Error>,
    /// It names its folder by our own key, `output`.
    pub names_root: bool,
    /// It is a `pmc:` line of a text file.
    pub is_counter_line: bool,
}

impl Job {
    /// Sets the file's options over `options`.
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        self.settings.iter().try_for_each(|(option, value)| option.set(options, option.key, value.as_ref()))
    }

    /// Whether it sets the option with that key.
    pub fn sets(&self, key: &str) -> bool {
        self.settings.iter().any(|(option, _)| option.key == key)
    }

    /// Adds an option, which errors call `spelling`.
    pub(super) fn set(&mut self, option: &'static Definition, spelling: &str, value: String) -> Result<()> {
        if value.contains(char::REPLACEMENT_CHARACTER) {
            let message = format!("the value of {spelling} is not UTF-8 text");
            return Err(Code::InputFileInvalid.error(message).hint("save the file as UTF-8"));
        }
        match self.settings.iter().find(|(earlier, _)| earlier.key == option.key) {
            Some((_, earlier)) if *earlier != value => {
                let message = format!("{spelling} is given twice, as `{earlier}` and as `{value}`");
                return Err(Code::InputFileInvalid.error(message).hint("keep one"));
            }
            Some(_) => {}
            None => {
                option.set(&mut Options::default(), spelling, value.as_ref())?;
                self.settings.push((option, value));
            }
        }
        Ok(())
    }

    /// Puts `place` before each remark, where a file has several jobs or the job comes from a file.
    pub(super) fn locate(mut self, place: &str) -> Self {
        for remark in self.unsupported.iter_mut().chain(&mut self.notes) {
            *remark = located(place, remark.clone());
        }
        self
    }
}

/// Refuses a file with too many jobs, each of which is a run of the application.
pub fn check_count(jobs: usize) -> Result<()> {
    const MOST: usize = 256;
    if jobs > MOST {
        let message = format!("it has {jobs} jobs, and the limit is {MOST}");
        return Err(Code::InputFileInvalid.error(message).hint("split the file"));
    }
    Ok(())
}

/// Puts `place` before the message.
pub fn located(place: &str, error: Error) -> Error {
    Error { message: format!("{place}: {}", error.message), ..error }
}
