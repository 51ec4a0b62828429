//! The file by which an archive says that its bundles were left out on purpose.

use std::collections::BTreeMap;
use std::path::Path;

use att_model::Result;
use serde::{Deserialize, Serialize};

use crate::json::parse_file;

/// What `package --raw` puts at the top of the root.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RawNote {
    /// [`Self::VERSION`] when written. Within a version, keys are only added.
    pub schema_version: u32,
    /// The counters' names, by the name of the UI folder that was left out. Of a capture by
    /// rocprofv3, only the bundle holds them.
    pub counter_names: BTreeMap<String, Vec<String>>,
}

impl RawNote {
    /// Its name.
    pub const FILE: &str = att_capture::layout::RAW_NOTE;
    /// The version that is written.
    pub const VERSION: u32 = 1;

    /// Reads such a file.
    pub fn read(path: &Path) -> Result<Self> {
        parse_file(path, |json| json.value())
    }
}
