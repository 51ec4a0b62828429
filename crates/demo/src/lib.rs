//! The synthetic demo capture.
