# Sourced by ./dev, from the root of the checkout: sets up what lives under .toolchain/.

toolchain=$PWD/.toolchain/env
bench_python=$PWD/.toolchain/python/bin/python
onnxruntime=$PWD/.toolchain/onnxruntime
node_tests=$PWD/.toolchain/node-tests

# make_once FOLDER COMMAND INPUT...
# Runs `COMMAND FOLDER` afresh, unless it has already succeeded here with the same INPUT files. The
# stamp is written last, so an interrupted try is redone. It covers the folder's path, because
# environments stop working when they are moved.
make_once() {
  local folder=$1 command=$2 stamp
  stamp=$(echo "$folder" && sha256sum "${@:3}")
  mkdir -p "$(dirname "$folder")"
  (
    flock 9
    [[ -d $folder && -f $folder.stamp && $(<"$folder.stamp") == "$stamp" ]] && exit
    echo "Setting up ${folder#"$PWD"/}" >&2
    rm -rf "$folder.stamp" "$folder"
    "$command" "$folder" >&2 9>&-
    echo "$stamp" >"$folder.stamp"
  ) 9>"$folder.lock"
}

install_with_python() {
  local installer=$PWD/.toolchain/installer python=python3
  rm -rf "$installer"
  # Debian ships ensurepip and pip as separate packages. Either one will do.
  if python3 -c 'import ensurepip' 2>/dev/null; then
    python3 -m venv "$installer"
    python=$installer/bin/python
  elif ! python3 -c 'import pip' 2>/dev/null; then
    echo "dev: set-up needs micromamba, mamba, conda, or Python 3.10+ with venv or pip." \
      "On Debian or Ubuntu: sudo apt install python3-venv"
    exit 2
  fi
  "$python" -m pip install --quiet --target "$installer/packages" py-rattler==0.30.0 pyyaml==6.0.5
  PYTHONPATH=$installer/packages "$python" scripts/install_environment.py "$1" "$2"
  rm -rf "$installer"
}

# install_environment FILE FOLDER
install_environment() {
  local installer
  for installer in micromamba mamba conda; do
    if command -v "$installer" >/dev/null; then
      # Keeps out conda's "defaults" channel, whose builds do not mix with conda-forge's.
      CONDA_DEFAULT_CHANNELS=conda-forge CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
        "$installer" env create --quiet --prefix "$2" --file "$1"
      return
    fi
  done
  install_with_python "$1" "$2"
}

install_toolchain() {
  # Packaged files keep their old dates, so Ninja would not notice that they changed.
  rm -rf build/{release,debug,asan,tsan,fuzz}
  install_environment environment.yml "$1"
}

install_onnxruntime() { install_environment tests/embedding/guest/onnxruntime.yml "$1"; }

install_bench_python() {
  "$toolchain/bin/python" -m venv "$1"
  "$1/bin/python" -m pip install --requirement bench/requirements.txt
}

install_node_tests() {
  rm -rf "$1.package"
  "$toolchain/bin/python" -m pip install --quiet --no-deps --no-compile --root-user-action=ignore \
    --target "$1.package" --requirement tests/conformance/requirements.txt
  mv "$1.package/onnx/backend/test/data/node" "$1"
  rm -rf "$1.package"
}

# Installs the toolchain if need be, and points CMake at it.
use_toolchain() {
  make_once "$toolchain" install_toolchain environment.yml
  export PATH=$toolchain/bin:$PATH CMAKE_PREFIX_PATH=$toolchain
  export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
}

# Fills $node_tests with ONNX's own test cases. Needs use_toolchain first.
use_node_tests() { make_once "$node_tests" install_node_tests tests/conformance/requirements.txt; }

# Puts its C++ library and headers in $onnxruntime.
use_onnxruntime() {
  make_once "$onnxruntime" install_onnxruntime tests/embedding/guest/onnxruntime.yml
}

# Makes $bench_python usable. Needs use_toolchain first.
use_bench_python() {
  make_once "$PWD/.toolchain/python" install_bench_python bench/requirements.txt
}

# Installs all that the peers' runners are built from. Needs use_toolchain first.
use_peers() {
  use_bench_python
  use_onnxruntime
}
