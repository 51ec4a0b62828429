//! A hardware counter.

use serde::{Deserialize, Serialize};

/// What a counter is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CounterInfo {
    /// What its values call it within one process.
    pub id: u64,
    /// Such as `SQ_WAVES`.
    pub name: String,
    /// What it counts.
    pub description: Option<String>,
    /// The hardware block of a basic counter.
    pub block: Option<String>,
    /// The formula of a derived one.
    pub expression: Option<String>,
}
