# Formatting and lints of all Rust code. Clippy runs as the compiler of the tests' own build.
if cargo fmt --version >/dev/null 2>&1 && [ -n "${RUSTC_WORKSPACE_WRAPPER:-}" ]; then
  cargo fmt --all --check
  cargo fmt --manifest-path .fuzz/Cargo.toml --check
  build_debug
  cargo test --workspace --locked --no-run --quiet --bench '*'
else
  skip "rustfmt and clippy are not installed (rustup component add rustfmt clippy)"
fi
