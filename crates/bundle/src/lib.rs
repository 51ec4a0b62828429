//! Writes the viewer bundle.
