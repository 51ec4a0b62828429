# The licences of all Rust dependencies, those of the tests included.
command -v python3 >/dev/null || debian_packages python3 || { skip "Python is not installed"; exit; }
cargo metadata --locked --format-version 1 --filter-platform x86_64-unknown-linux-gnu | scripts/check_licences.py
