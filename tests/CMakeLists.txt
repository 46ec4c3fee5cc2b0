find_package(Catch2 3 REQUIRED)

# tenon_tests(FOLDER LIBRARY...) makes one test program of the sources in FOLDER.
function(tenon_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  string(REPLACE / _ name test_${folder})
  add_executable(${name} ${sources})
  tenon_configure(${name})
  target_link_libraries(${name} PRIVATE ${ARGN} Catch2::Catch2WithMain)
  add_test(NAME ${folder} COMMAND ${name} --rng-seed 1)
endfunction()

tenon_library(tenon_test_support support)
target_link_libraries(tenon_test_support PUBLIC tenon_operators tenon_interpreter Catch2::Catch2)

tenon_tests(alloc tenon_alloc)
tenon_tests(engine/tensor tenon_tensor)
tenon_tests(engine/graph tenon_graph)
tenon_tests(engine/interpreter tenon_interpreter tenon_test_support)
tenon_tests(engine/operators tenon_operators tenon_test_support)
tenon_tests(engine/onnx tenon_onnx tenon_test_support)
tenon_tests(passes tenon_passes tenon_onnx tenon_test_support)
tenon_tests(jit/machine tenon_machine tenon_llvm)
tenon_tests(engine/runtime tenon_jit tenon_onnx tenon_test_support TBB::tbb)
target_include_directories(test_engine_runtime PRIVATE ${PROJECT_SOURCE_DIR}/engine/runtime)

find_package(ONNX REQUIRED)
tenon_tests(jit tenon tenon_test_support ONNX::onnx protobuf::libprotobuf)
set(TENON_NODE_TESTS ${PROJECT_SOURCE_DIR}/.toolchain/node-tests CACHE PATH
  "The folder onnx/backend/test/data/node of the onnx Python package")
tenon_tests(conformance tenon_jit tenon_onnx tenon_test_support ONNX::onnx protobuf::libprotobuf)
target_compile_definitions(test_conformance PRIVATE
  TENON_NODE_TESTS="${TENON_NODE_TESTS}"
  TENON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

find_package(nlohmann_json REQUIRED)
tenon_tests(tools tenon_reports tenon_test_support nlohmann_json::nlohmann_json)
add_dependencies(test_tools tenon_command)
target_compile_definitions(test_tools PRIVATE
  TENON_COMMAND="$<TARGET_FILE:tenon_command>"
  TENON_DEMO_MODEL="${PROJECT_SOURCE_DIR}/examples/models/demo.onnxtxt")

add_subdirectory(examples)
add_subdirectory(fuzz)
