//! A reader that shares an analysis's pass over the waves.

use att_model::Wave;

use crate::{Model, Timeline};

/// Is shown each wave that has instructions, in the stream's order.
pub trait Onlooker {
    /// A pass begins, so whatever it was shown before does not hold.
    fn start_over(&mut self);

    /// Takes a wave. `model` made its timeline, and has at least its rows.
    fn see(&mut self, model: &Model, wave: &Wave, timeline: &Timeline);
}
