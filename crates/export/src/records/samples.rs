//! The SDK's names for what a stochastic sample says.

use att_model::service::SampleState;

const INSTRUCTION_TYPES: &str = "NONE VALU MATRIX SCALAR TEX LDS LDS_DIRECT FLAT EXPORT MESSAGE BARRIER
    BRANCH_NOT_TAKEN BRANCH_TAKEN JUMP OTHER NO_INST DUAL_VALU";
const STALL_REASONS: &str =
    "NONE NO_INSTRUCTION_AVAILABLE ALU_DEPENDENCY WAITCNT INTERNAL_INSTRUCTION BARRIER_WAIT
    ARBITER_NOT_WIN ARBITER_WIN_EX_STALL OTHER_WAIT SLEEP_WAIT";

pub fn instruction_type(state: SampleState) -> String {
    name("TYPE", INSTRUCTION_TYPES, state.instruction_type)
}

pub fn stall_reason(state: SampleState) -> String {
    name("NOT_ISSUED_REASON", STALL_REASONS, state.stall_reason)
}

fn name(kind: &str, names: &str, number: u8) -> String {
    let name = names.split_whitespace().nth(number.into()).unwrap_or("UNKNOWN");
    format!("ROCPROFILER_PC_SAMPLING_INSTRUCTION_{kind}_{name}")
}
