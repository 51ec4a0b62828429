//! How well a trace decoded.

use serde::{Deserialize, Serialize};

use crate::{Code, Error};

/// How the trace of one shader engine decoded.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EngineHealth {
    /// The shader engine.
    pub shader_engine: u32,
    /// The name of the `.att` file.
    pub file: Option<String>,
    /// Its size.
    pub bytes: Option<u64>,
    /// Waves with instructions.
    pub waves: u64,
    /// Their instruction records.
    pub instructions: u64,
    /// Those among them without a PC, context switches apart.
    pub without_pc: u64,
    /// Lines of code that were passed over to regain step. Only the built-in decoder counts them.
    pub lines_skipped: Option<u64>,
    /// Waves started on each CU, traced or not, as (CU, count) by ascending CU.
    pub waves_by_cu: Vec<(u8, u64)>,
    /// The same for each SIMD, as (CU, SIMD, count).
    pub waves_by_simd: Vec<(u8, u8, u64)>,
    /// What is wrong.
    pub problems: Vec<Error>,
}

impl EngineHealth {
    /// The problems that make a decode fail.
    pub const UNUSABLE: [Code; 6] = [
        Code::TraceInvalid,
        Code::FileUnreadable,
        Code::DecoderCrashed,
        Code::CodeObjectMissing,
        Code::CodeObjectWrong,
        Code::LoadAddressUnknown,
    ];

    /// Whether its file is absent or could not be read, so that nothing is known of its waves.
    pub fn lacks_file(&self) -> bool {
        self.bytes.is_none() && (self.has(Code::TraceTruncated) || self.has(Code::FileUnreadable))
    }

    /// Whether it has the problem with that code.
    pub fn has(&self, code: Code) -> bool {
        self.problems.iter().any(|problem| problem.code == code)
    }
}
