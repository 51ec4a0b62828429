//! How far what anyone may have packed is unpacked.

use att_model::{Code, Result, parse_integer};

/// The environment variable that sets [`Limits::bytes`], in MiB.
pub const LIMIT_VARIABLE: &str = "ATT_LAUNCH_UNPACK_LIMIT_MIB";

/// How far one input may expand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// The sum of its files' sizes.
    pub bytes: u64,
    /// Its files, folders and links.
    pub members: u64,
}

impl Limits {
    /// 8 GiB or 100 times the packed size, whichever is more, unless [`LIMIT_VARIABLE`] says otherwise.
    ///
    /// A ratio alone would not do: a real trace can be padded with zeros to 10,000 times its content.
    pub fn for_packed_size(packed: u64) -> Result<Self> {
        let bytes = match std::env::var_os(LIMIT_VARIABLE).filter(|text| !text.is_empty()) {
            None => packed.saturating_mul(100).max(8 << 30),
            Some(text) => parse_integer(&text.to_string_lossy())
                .map_err(|cause| Code::Usage.error(format!("{LIMIT_VARIABLE}: {cause}")))?
                .saturating_mul(1 << 20),
        };
        Ok(Self { bytes, members: 1_000_000 })
    }
}
