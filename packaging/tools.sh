# shellcheck shell=bash
# What scripts/release and scripts/test-packages share. Both set `project` first.

work=$(cd "${project:?}" && realpath -m "${CARGO_TARGET_DIR:-target}/packaging")
tools=$work/tools
# The prefix of conda-forge's compiler and binutils.
triplet=x86_64-conda-linux-gnu
# RHEL 8's. packaging/conda/variants.yaml says the same to conda.
glibc=2.28
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$project/Cargo.toml")

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# conda_packages PREFIX SPEC...: makes PREFIX an environment of these packages from conda-forge.
conda_packages() {
  local installer=$work/installer python=${PYTHON:-python3}
  if ! "$installer/bin/python" -c 'import rattler' 2>/dev/null; then
    "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
      fail "$python is not Python 3.10 or later with its venv module; install one, or name it in PYTHON"
    "$python" -m venv --clear "$installer"
    "$installer/bin/python" -m pip install --quiet --disable-pip-version-check 'py-rattler==0.30.*'
  fi
  "$installer/bin/python" "$project/packaging/conda_install.py" "$@"
}

# Installs the compilers and the packaging programs in `tools`.
install_tools() {
  local rust
  rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$project/Cargo.toml")
  echo "== the tools, in $tools" >&2
  conda_packages "$tools" "rust $rust.*" 'gcc_impl_linux-64 14.*' "sysroot_linux-64 $glibc.*" \
    'rattler-build 0.63.*' 'python 3.12.*' pip 'hatchling >=1.27' 'auditwheel 6.*' patchelf
}
