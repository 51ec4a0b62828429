//! The error codes of this crate. Those of a shader engine's trace are in [`att_model::EngineProblem`].

/// A file that the bundle needs is absent or empty.
pub const FILE_MISSING: &str = "bundle_file_missing";
/// A file is no JSON or CSV, or has the wrong shape.
pub const INVALID: &str = "bundle_invalid";
/// Two files of a bundle contradict each other.
pub const INCONSISTENT: &str = "bundle_inconsistent";
/// The folder was written by rocprofv2.
pub const LEGACY: &str = "bundle_legacy";
/// The folder was written by a pre-release rocprofv3, and the viewer drops its code.
pub const PRERELEASE: &str = "bundle_prerelease";
/// Wave files were left out on request.
pub const PARTIAL: &str = "bundle_partial";
/// One row id names several instructions.
pub const SHARED_IDS: &str = "row_ids_shared";
/// There are counter samples, but no names for them.
pub const COUNTERS_UNNAMED: &str = "counters_unnamed";
/// No wave ran on the traced CU.
pub const NO_WAVES: &str = "no_waves";
/// Most instructions have no PC.
pub const FEW_PCS: &str = "too_few_pcs";
/// Raw traces were checked without a disassembler.
pub const PCS_UNCHECKED: &str = "pcs_unchecked";
/// The folder holds no trace at all.
pub const NO_TRACE: &str = "no_trace";
/// A raw trace has no bundle.
pub const NOT_DECODED: &str = "not_decoded";
/// A raw trace or the code objects are absent.
pub const RAW_MISSING: &str = "raw_missing";
/// A raw trace is not the one that was decoded.
pub const RAW_CHANGED: &str = "raw_changed";
/// There is no results database.
pub const NO_DATABASE: &str = "database_missing";
/// Work that was interrupted has left files behind.
pub const UNFINISHED: &str = "unfinished_work";

pub(crate) const REMAKE: &str =
    "copy the bundle again, or make it anew from the raw trace with `att-launch decode --force`";
