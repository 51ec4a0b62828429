//! A failure or a warning, as a manifest holds it.

use att_model::Error;
use serde::{Deserialize, Serialize};

use crate::diagnose::{self, Finding};

/// A failure or a warning.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// Its code, message and hint.
    #[serde(flatten)]
    pub error: Error,
    /// The flags that mend it, if any are known to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fix: Vec<String>,
}

impl<T: Into<Finding>> From<T> for Remark {
    fn from(finding: T) -> Self {
        let finding = finding.into();
        Self { fix: diagnose::flags(&finding.fix), error: finding.error }
    }
}
