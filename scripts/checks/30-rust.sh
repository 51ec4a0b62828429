# The unit tests, and the real binary and libraries end to end.
cargo test --workspace --locked
