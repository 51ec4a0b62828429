//! The journal of a traced process.
