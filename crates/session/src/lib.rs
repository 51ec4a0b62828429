//! The SDK callbacks and the safe Rust API.
