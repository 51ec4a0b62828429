//! The folders and file names of a capture root.
