//! The analyses on synthetic waves, for the cases that no real trace shows.

mod diff;
mod kernel;
mod loops;
mod markers;
mod rules;
mod streaming;
mod waits;
