//! How long work speaks to the user before it has a result.

use std::any::Any;
use std::sync::Arc;

use att_decode::Progress;
use att_model::Error;

/// A sign of progress, which is shown until it is dropped.
pub type Indicator = Box<dyn Any>;

/// Where messages go that cannot wait for the result, since an application may run for hours.
pub trait Console {
    /// Shows a warning.
    fn warn(&self, warning: &Error);

    /// Shows a line of text as it is.
    fn note(&self, text: &str);

    /// Names work of unknown length.
    fn working(&self, activity: &'static str) -> Indicator;

    /// Follows a decode.
    fn decoding(&self, progress: &Arc<Progress>) -> Indicator;
}
