//! The built-in decoder, through its public interface.

mod captures;
mod damage;
mod gfx9;
mod markers;
mod pieces;
mod rdna;
mod round_trip;
mod stale_tail;
mod stitching;
mod streaming;
mod support;
