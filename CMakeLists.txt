cmake_minimum_required(VERSION 3.28)
project(tenon VERSION 0.1.0 LANGUAGES C CXX)

option(TENON_DEVELOPER "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
option(TENON_FUZZ "Build for libFuzzer, which needs Clang" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
include(GNUInstallDirs)
include(cmake/targets.cmake)
if(TENON_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Each layer sees the headers of only those that it links, which all come before it.
add_subdirectory(alloc)
add_subdirectory(engine)
add_subdirectory(passes)
add_subdirectory(jit)
add_subdirectory(tools)
include(cmake/package.cmake)

if(TENON_DEVELOPER)
  set(TENON_ONNXRUNTIME ${PROJECT_SOURCE_DIR}/.toolchain/onnxruntime CACHE PATH
    "An environment made from tests/embedding/guest/onnxruntime.yml")
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
