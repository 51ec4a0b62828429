//! Packs a capture root into a reproducible archive, and unpacks archives that anyone may have made.

mod checksum;
mod members;
mod pack;
mod unpack;

pub use checksum::{checksum_path, verify_checksum};
pub use members::{Content, Member, list_members};
pub use pack::{Compression, Destination, Packed};
pub use unpack::{LIMIT_VARIABLE, Limits, Unpacker, first_bytes, is_archive};
