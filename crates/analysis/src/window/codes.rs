//! The error codes of a window.

/// No wave ran on the traced CU.
pub const NO_WAVES: &str = "no_waves";
/// The window's marker matches no instruction, or no wave ran it.
pub const MARKER_NOT_FOUND: &str = "marker_not_found";
/// The window's marker matches several instructions.
pub const MARKER_AMBIGUOUS: &str = "marker_ambiguous";
/// The dispatch has no such wave.
pub const WAVE_NOT_FOUND: &str = "wave_not_found";
/// The window's iterations are out of order, or do not all exist.
pub const INTERVAL: &str = "interval_invalid";
/// A wave was switched out within the window.
pub const CONTEXT_SWITCH: &str = "context_switch";
