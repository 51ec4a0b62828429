//! The writers and readers, on files of their own.

mod archive;
