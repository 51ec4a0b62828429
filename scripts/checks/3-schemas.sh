# What `report --json` and `diff --json` really print, against the published JSON Schemas.
build_debug
if python_packages jsonschema; then
  python tests/explain/check_schemas.py "${CARGO_TARGET_DIR:-target}/debug/att-launch"
else
  skip "the jsonschema package cannot be installed"
fi
