//! What every exported file says of itself.

/// The version of the files' layout. Within a version, columns, keys and tracks are only added.
pub const SCHEMA_VERSION: u32 = 1;

/// The time axis of a timeline. True times would round one-cycle instructions to nothing.
pub const TIME_UNIT: &str = "1 ns = 1 shader cycle";
