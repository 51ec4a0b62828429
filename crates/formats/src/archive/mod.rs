//! Packs a capture root into a reproducible archive, and unpacks archives that anyone may have made.

mod checksum;
mod limits;
mod members;
mod pack;
mod recognise;
mod unpack;

pub use checksum::{checksum_path, verify_checksum};
pub use limits::{LIMIT_VARIABLE, Limits};
pub use members::{Content, Member, list_members};
pub use pack::{Compression, Destination, Packed};
pub use recognise::{first_bytes, is_archive};
pub use unpack::Unpacker;
