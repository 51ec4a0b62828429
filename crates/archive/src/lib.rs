//! Packs and unpacks archives of a capture root.
