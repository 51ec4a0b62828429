//! The self-contained HTML page. The figures are `att_analysis`'s; the script in `page/` only shows them.

mod command;
mod dispatch;
mod facts;
mod html;
mod listing;
mod overview;
mod pack;
mod page;
mod pipes;
mod request;
mod run;
mod tracks;
mod waves;

pub use dispatch::Embedded;
pub use page::{Page, compare, view};
pub use request::{DEFAULT_EVENTS, DEFAULT_INSTRUCTIONS, MOST_EVENTS, MOST_INSTRUCTIONS, Request};
pub use run::EmbeddedRun;
