# The unit tests, and the real binary and libraries end to end.
# Many tests wait for a child or a timer, so twice as many run as there are cores.
RUST_TEST_THREADS=${RUST_TEST_THREADS:-$((2 * $(nproc)))} cargo test --workspace --locked
