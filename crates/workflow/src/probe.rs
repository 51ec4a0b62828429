//! What is installed, which GPUs there are, and what works here.

pub(crate) mod capability;
mod libraries;
mod listing;
mod measured_records;
mod privacy;
mod report;
mod root_records;
mod self_test;
mod test_modes;
mod test_results;
mod text;
mod traced_records;
mod traced_waves;

pub use capability::Capability;
pub(crate) use libraries::ask_sdk_version;
pub use libraries::{LibraryKind, describe_library};
pub use report::Report;
pub use self_test::SelfTest;
pub use test_results::TestResults;
