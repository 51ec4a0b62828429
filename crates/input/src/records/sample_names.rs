//! The SDK's numbers for the names that rocprofv3 gives a sample's type and reason.

use att_model::service::SampleState;

/// A name of a later release gets a number that has no name here.
const UNKNOWN: u8 = u8::MAX;

pub(super) fn instruction_type(name: &str) -> u8 {
    position(&SampleState::INSTRUCTION_TYPES, name, "_TYPE_")
}

pub(super) fn stall_reason(name: &str) -> u8 {
    position(&SampleState::STALL_REASONS, name, "_REASON_")
}

fn position(names: &[&str], whole_name: &str, before: &str) -> u8 {
    let ending = whole_name.rsplit_once(before).map_or(whole_name, |(_, ending)| ending);
    names.iter().position(|&name| name == ending).map_or(UNKNOWN, |position| position as u8)
}
