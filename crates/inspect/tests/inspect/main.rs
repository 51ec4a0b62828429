//! The reader and the validator, on real bundles and on small ones written here.

mod real;
