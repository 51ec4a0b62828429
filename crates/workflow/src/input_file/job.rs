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

/// The remark on an `--output-format` other than the one that is written, if `formats` holds any.
pub fn other_formats(formats: &str) -> Option<Error> {
    let others: Vec<_> = formats
        .split([',', ' '])
        .filter(|format| !format.is_empty() && !format.eq_ignore_ascii_case("rocpd"))
        .collect();
    let message =
        format!("output_format {} is not supported: the dispatches are written as rocpd", others.join(", "));
    let hint = "the traces and bundles are the same in every format; att-launch export writes others";
    (!others.is_empty()).then(|| Code::UnsupportedOption.error(message).hint(hint))
}

/// Puts `place` before the message.
pub fn located(place: &str, error: Error) -> Error {
    Error { message: format!("{place}: {}", error.message), ..error }
}
