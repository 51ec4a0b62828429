//! Where ROCm libraries may lie.
