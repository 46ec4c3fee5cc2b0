# The toolchain and libraries. ./dev installs them into .toolchain/ on first use, and again whenever
# this file changes.
name: tenon
channels:
  - conda-forge
dependencies:
  # Building
  - gxx_linux-64=15.3.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  - pkgconf=2.5.1
  # Libraries
  - llvmdev=22.1.0
  - onednn=3.13.4=threadpool*
  - tbb-devel=2023.1.0
  - libonnx=1.22.0
  - libprotobuf=7.35.1
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - fmt=12.2.0
  - cereal=1.3.2
  - xxhash=0.8.3
  - dlpack=1.3
  - catch2=3.16.0
  - benchmark=1.9.5
  # LLVM's CMake files look for these two.
  - zlib=1.3.2
  - libxml2-devel=2.15.4
  # Linting. clang-22 holds the built-in headers that clang-tidy needs.
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - python=3.11.17
  - ruff=0.16.9
  - mypy=2.3.0
