//! The SDK's names for what a stochastic sample says.

use att_model::service::SampleState;

pub fn instruction_type(state: SampleState) -> String {
    name("TYPE", &SampleState::INSTRUCTION_TYPES, state.instruction_type)
}

pub fn stall_reason(state: SampleState) -> String {
    name("NOT_ISSUED_REASON", &SampleState::STALL_REASONS, state.stall_reason)
}

fn name(kind: &str, names: &[&str], number: u8) -> String {
    let name = names.get(usize::from(number)).unwrap_or(&"UNKNOWN");
    format!("ROCPROFILER_PC_SAMPLING_INSTRUCTION_{kind}_{name}")
}
