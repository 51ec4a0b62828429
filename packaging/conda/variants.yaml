# What conda-forge's pinning would give a feedstock that asks for glibc 2.28.
c_compiler: [gcc]
c_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
python_min: ["3.10"]
rust_compiler: [rust]
rust_compiler_version: ["1.95"]
