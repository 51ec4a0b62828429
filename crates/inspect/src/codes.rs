//! The error codes of this crate. Those of a shader engine's trace are in [`att_model::EngineProblem`].

/// A file that the bundle needs is absent or empty.
pub const FILE_MISSING: &str = "bundle_file_missing";
/// A file is no JSON, or has the wrong shape.
pub const INVALID: &str = "bundle_invalid";
/// The folder was written by rocprofv2.
pub const LEGACY: &str = "bundle_legacy";

pub(crate) const REMAKE: &str =
    "copy the bundle again, or make it anew from the raw trace with `att-launch decode`";
