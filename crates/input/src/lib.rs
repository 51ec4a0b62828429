//! From any path that a user has to its [`Run`](att_model::Run).
//!
//! A path is one of our roots, rocprofv3's output folder, a UI folder, one file of any of them, a folder
//! of many, or an archive. What must be unpacked goes to a temporary folder, which lasts as long as the
//! [`Input`] or any source made from it.

mod bundles;
mod database;
mod dispatches;
mod fuller;
mod input;
mod one_dispatch;
mod package;
mod places;
mod raw;
mod record_selection;
mod records;
mod result_files;
mod run;
mod scratch;
mod selection;
mod sheet;
mod totals;
mod validate;

pub use dispatches::{Opened, Prefer};
pub use input::Input;
pub use one_dispatch::OneDispatch;
pub use package::Package;
pub use places::Place;
pub use records::{ProcessRecords, process_records};
pub use run::Records;
pub use selection::{Selected, Selection};
pub use validate::{validate, validate_fresh};
