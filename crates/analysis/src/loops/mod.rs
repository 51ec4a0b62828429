//! Loops, found from the control flow that the waves really took.

mod flow;
mod forest;
mod graph;
mod walk;

pub(crate) use forest::Forest;
pub(crate) use graph::Graph;
