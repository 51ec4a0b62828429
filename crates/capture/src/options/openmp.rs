//! The categories of OpenMP's events, as rocprofv3 has them.

use std::fmt;

/// Each category's events, under the SDK's names less `omp_`.
const CATEGORIES: [(&str, &str); 8] = [
    ("thread", "thread_begin thread_end"),
    ("parallel", "parallel_begin parallel_end implicit_task work dispatch reduction masked"),
    ("task", "task_create task_schedule dependences task_dependence"),
    ("sync", "sync_region sync_region_wait flush cancel"),
    ("mutex", "lock_init lock_destroy mutex_acquire mutex_acquired mutex_released nest_lock"),
    ("target", "target_emi target_data_op_emi target_submit_emi"),
    ("device", "device_initialize device_finalize device_load"),
    ("error", "error"),
];

/// Which of OpenMP's events are recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OmptCategories(u8);

impl OmptCategories {
    /// No event.
    pub const NONE: Self = Self(0);
    /// Every event, those of later SDKs included.
    pub const ALL: Self = Self(u8::MAX);

    /// Reads names that are separated by spaces or commas.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut bits = 0;
        for word in text.to_lowercase().split([' ', ',']).filter(|word| !word.is_empty()) {
            bits |= match CATEGORIES.iter().position(|&(name, _)| name == word) {
                Some(position) => 1 << position,
                None if word == "all" => Self::ALL.0,
                None => return Err(format!("use true, false, or some of {}", Self::ALL.names().join(" "))),
            };
        }
        Ok(Self(bits))
    }

    /// Whether they hold the event that the SDK names so.
    pub fn hold(self, event: &str) -> bool {
        let mut events = self.chosen().flat_map(|(_, events)| events.split(' '));
        self == Self::ALL || events.any(|own| event.strip_prefix("omp_") == Some(own))
    }

    fn chosen(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        (0..CATEGORIES.len()).filter(move |position| self.0 >> position & 1 == 1).map(|it| CATEGORIES[it])
    }

    fn names(self) -> Vec<&'static str> {
        self.chosen().map(|(name, _)| name).collect()
    }
}

impl fmt::Display for OmptCategories {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NONE | Self::ALL => (*self == Self::ALL).fmt(out),
            _ => self.names().join(",").fmt(out),
        }
    }
}
