//! The options of a capture.
