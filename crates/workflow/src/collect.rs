//! From capture options to a root with bundles and a manifest.

mod collector;
mod outcome;
mod pass;
mod site;

pub use collector::{Collected, Collector, Settings};
pub use outcome::Capture;
pub(crate) use pass::Pass;
pub(crate) use site::Site;
