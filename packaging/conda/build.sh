#!/usr/bin/env bash
set -euo pipefail

if [ -z "${ATT_LAUNCH_BINARY:-}" ]; then
  ATT_LAUNCH_FOR_OTHER_MACHINES=1 cargo install --locked --no-track --path . --root built
  export ATT_LAUNCH_BINARY=$PWD/built/bin/att-launch
fi
"$PYTHON" -m pip install . --no-deps --no-build-isolation
# This puts the launcher itself in place of the wheel's script, so that the command starts no Python.
packaging/install-tree "$ATT_LAUNCH_BINARY" "$PREFIX"
cp "$PREFIX/share/doc/att-launch/THIRD-PARTY-LICENSES.txt" .
