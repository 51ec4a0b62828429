//! Packs a capture root into a reproducible archive, and unpacks archives that anyone may have made.

mod checksum;
mod members;
mod pack;
mod unpack;

pub use checksum::{checksum_path, verify_checksum};
pub use members::{Content, Member, list_members};
pub use pack::{Compression, Destination, Packed};
pub use unpack::{LIMIT_VARIABLE, Limits, Unpacker, is_archive};

/// The error codes of this crate.
pub mod codes {
    /// The archive or its checksum file is there already.
    pub const EXISTS: &str = "archive_exists";
    /// The archive would lie in the folder that it holds.
    pub const INSIDE_ROOT: &str = "archive_inside_root";
    /// The file is damaged, cut short, or no tar archive.
    pub const INVALID: &str = "archive_invalid";
    /// A member leads out of the archive, or is a device or a pipe.
    pub const UNSAFE: &str = "archive_unsafe";
    /// The archive expands past a limit.
    pub const TOO_LARGE: &str = "archive_too_large";
    /// The archive is not the one that its checksum file describes.
    pub const CHECKSUM: &str = "checksum_mismatch";
}
