#!/usr/bin/env bash
# Builds and runs applications outside the checkout.
#
#   check.sh archive SOURCE_DIR BUILD_DIR    from the package that CPack makes, moved elsewhere
#   check.sh fetch SOURCE_DIR                by FetchContent, from the checkout's latest commit
set -euxo pipefail
way=$1 source=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir application
cp -r "$source/tests/package/CMakeLists.txt" "$source/examples" application
model=application/examples/models/demo.onnxtxt

expect() { [[ $("${@:2}") == *"$1"* ]]; }

# build_examples CMAKE_OPTION...
build_examples() {
  cmake -S application -B build -G Ninja "$@"
  cmake --build build --parallel "$(nproc)" \
    --target example_classify example_from_c example_exported "${more_targets[@]}"
  expect "class 6 (0.096)" build/examples/example_classify $model
  expect "class 6: 0.096" build/examples/example_from_c $model
  expect "class 6: 0.096" build/examples/example_exported
}

if [[ $way == fetch ]]; then
  more_targets=()
  # Paths below the folder count as relative, so that a later run finds its objects in the cache.
  export CCACHE_BASEDIR=$work
  build_examples -DTENON_URL="file://$source" -DTENON_COMMIT="$(git -C "$source" rev-parse HEAD)" \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
  exit
fi

cpack --config "$3/CPackConfig.cmake" -B .
mkdir moved
tar --extract --file tenon-*.tar.gz --directory moved --strip-components 1
package=$work/moved
for file in "$3/bin/tenon" "$package"/bin/tenon "$package"/lib*/libtenon.so; do
  # An empty entry in a search path would load libraries from the current folder.
  paths=$("${READELF:-readelf}" --dynamic "$file" | grep PATH)
  [[ $paths != *@('[:'|::|:']')* ]]
done
expect probabilities "$package/bin/tenon" run $model
# All that it loads comes from the package, but for the C library.
[[ -z $(ldd "$package/bin/tenon" | grep '=>' | grep -vF "$package" | grep -vE 'lib(c|m|dl|rt|pthread)\.so') ]]
[[ -z $(grep --recursive --files-with-matches --binary-files=without-match -F "$source" "$package") ]]

# The system's compilers, if it has any, know nothing of the libraries that built Tenon.
unset CMAKE_PREFIX_PATH
if [[ -x /usr/bin/g++ ]]; then export CC=/usr/bin/gcc CXX=/usr/bin/g++; fi
more_targets=(headers)
build_examples -DCMAKE_PREFIX_PATH="$package"

read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$package"/lib*/pkgconfig/tenon.pc) pkgconf --cflags --libs tenon)
"${CXX:-c++}" -std=c++20 application/examples/classify.cpp "${flags[@]}" -o classify
expect "class 6 (0.096)" ./classify $model
"${CC:-cc}" application/examples/from_c.c "${flags[@]}" -lm -o from_c
expect "class 6: 0.096" ./from_c $model
