# Formatting and lints of all Rust code.
if cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1; then
  cargo fmt --all --check
  cargo fmt --manifest-path .fuzz/Cargo.toml --check
  cargo clippy --workspace --all-targets --locked -- -D warnings
  cargo clippy --manifest-path .fuzz/Cargo.toml --target-dir "${CARGO_TARGET_DIR:-target}" \
    --no-default-features --locked -- -D warnings
else
  skip "rustfmt and clippy are not installed (rustup component add rustfmt clippy)"
fi
