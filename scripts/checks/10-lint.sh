# Formatting and lints of all Rust code.
if cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1; then
  cargo fmt --all --check
  rustfmt --check --edition 2024 .fuzz/src/lib.rs .fuzz/targets/*.rs
  cargo clippy --workspace --all-targets --locked -- -D warnings
else
  skip "rustfmt and clippy are not installed (rustup component add rustfmt clippy)"
fi
