//! Reads and validates viewer bundles.
