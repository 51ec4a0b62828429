//! The analyses on synthetic waves, for the cases that no real trace shows.

mod advice;
mod bounds;
mod charging;
mod diff;
mod kernel;
mod loops;
mod markers;
mod rules;
mod streaming;
mod waits;
