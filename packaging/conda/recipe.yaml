# A feedstock would state the version, a release's url and sha256, the homepage and its maintainers.
schema_version: 1

context:
  # scripts/release reads it from Cargo.toml.
  version: ${{ env.get("ATT_LAUNCH_VERSION") }}

package:
  name: att-launch
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not (linux and x86_64)
  python:
    # The package reaches its library through ctypes, so one build serves every Python.
    version_independent: true
  script:
    env:
      # scripts/release names the build that the wheel and the tarball hold.
      ATT_LAUNCH_BINARY: ${{ env.get("ATT_LAUNCH_BINARY", default="") }}
    file: build.sh

requirements:
  build:
    - ${{ compiler('rust') }}
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
  host:
    - python ${{ python_min }}.*
    - pip
    - hatchling >=1.27
  run:
    - python >=${{ python_min }}
  ignore_run_exports:
    by_name:
      - python_abi

tests:
  - python:
      imports:
        - att_launch
      pip_check: true
  - package_contents:
      include:
        - att_launch.h
      lib:
        - att_launch
  - script:
      - att-launch --version | grep -F "att-launch ${{ version }} (commit "
      - att-launch demo --output demo

about:
  summary: Captures, decodes and explains AMD GPU thread traces (ATT, SQTT)
  description: |
    att-launch goes from a slow application on an AMD GPU to the source line that holds it up. This package has
    the command, the Python package, and the C library with its header. It loads ROCm at run time, and needs
    none to read a capture.
  license: MIT
  license_file:
    - LICENSE
    - THIRD-PARTY-LICENSES.txt
