# What the packages hold, and the examples as their users build and run them, on the replay runtime.
build_debug
built=${CARGO_TARGET_DIR:-$PWD/target}/debug
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CACHE_HOME=$work/cache ATT_LAUNCH_BINARY=$built/att-launch

if python_packages 'ruff==0.14.*' 'mypy==1.18.*' 'hatchling>=1.27' 'pytest>=8'; then
  ruff check --quiet .
  ruff format --quiet --check .
  mypy --config-file pyproject.toml --cache-dir "$tools/mypy" python/att_launch examples/python scripts/*.py packaging/*.py
  scripts/python_types.py --check
  pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation --wheel-dir "$work" .
else
  skip "the Python package needs Python 3.10 or later, with pip"
fi
packaging/install-tree "$ATT_LAUNCH_BINARY" "$work/prefix"
for file in share/man/man1/att-launch.1 share/bash-completion/completions/att-launch; do
  test -s "$work/prefix/$file"
done
launcher=$work/prefix/bin/att-launch
"$launcher" demo --output "$work/demo" >/dev/null 2>&1

# example NAME PROGRAM...: each traces the sixth launch, and must name a bundle that is there.
example() {
  local line
  "$launcher" replay "$work/demo" -- "${@:2}" "$work/$1" >"$work/$1.txt"
  line=$(grep '^steady: launch 6 of synthetic_gemm: ' "$work/$1.txt")
  test -s "${line##*: }/code.json"
  echo "the $1 example works"
}

if { command -v pkg-config && command -v c++; } >/dev/null || debian_packages pkg-config g++; then
  read -ra flags < <(PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig pkg-config --cflags --libs att-launch)
  flags+=(-Wall -Wextra -Wpedantic -Werror -isystem crates/replay/include -ldl)
  cc -std=c99 examples/c/harness.c "${flags[@]}" -o "$work/harness-c"
  c++ -std=c++11 -x c++ examples/c/harness.c "${flags[@]}" -o "$work/harness-c++"
  example C "$work/harness-c"
  example C++ "$work/harness-c++"
else
  skip "the C and C++ examples need pkg-config and a C++ compiler"
fi

example Rust "$built/examples/harness"

if compgen -G "$work/*.whl" >/dev/null; then
  pip install --quiet --disable-pip-version-check --no-index --no-compile --target "$work/site" "$work"/*.whl
  export PYTHONPATH=$work/site PYTHONDONTWRITEBYTECODE=1
  example Python python examples/python/harness.py
  ATT_TEST_CAPTURE=$work/demo pytest --quiet -p no:cacheprovider python/tests
fi
