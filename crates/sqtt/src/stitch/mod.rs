//! Gives each instruction its line of code.
//!
//! A trace has addresses only at a launch and after an indirect jump. Between those anchors, the
//! wave's instructions are paired with the disassembly by their kinds.

mod anchors;
mod barrier;
mod class;
mod lines;
mod scale;
mod walk;

pub(crate) use self::anchors::{Anchor, Anchors};
pub(crate) use self::walk::{Stitcher, Walk};
