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

# Link the helpers with the shared library, or tenon_test_support with the layers.
tenon_library(tenon_test_helpers support)
target_link_libraries(tenon_test_helpers PUBLIC
  $<COMPILE_ONLY:tenon_operators> $<COMPILE_ONLY:tenon_interpreter> Catch2::Catch2)
add_library(tenon_test_support INTERFACE)
target_link_libraries(tenon_test_support INTERFACE tenon_test_helpers tenon_operators tenon_interpreter)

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
tenon_tests(jit tenon_api tenon_test_support ONNX::onnx protobuf::libprotobuf)
set(TENON_NODE_TESTS ${PROJECT_SOURCE_DIR}/.toolchain/node-tests CACHE PATH
  "The folder onnx/backend/test/data/node of the onnx Python package")
tenon_tests(conformance tenon_jit tenon_onnx tenon_test_support ONNX::onnx protobuf::libprotobuf)
target_compile_definitions(test_conformance PRIVATE
  TENON_NODE_TESTS="${TENON_NODE_TESTS}"
  TENON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

find_package(nlohmann_json REQUIRED)
tenon_tests(tools tenon_reports tenon_api tenon_test_support nlohmann_json::nlohmann_json)
add_dependencies(test_tools tenon_command)
target_compile_definitions(test_tools PRIVATE
  TENON_COMMAND="$<TARGET_FILE:tenon_command>"
  TENON_C_COMPILER="${CMAKE_C_COMPILER}"
  TENON_DEMO_MODEL="${PROJECT_SOURCE_DIR}/examples/models/demo.onnxtxt")

tenon_tests(embedding tenon_test_helpers tenon)
target_sources(test_embedding PRIVATE ${PROJECT_SOURCE_DIR}/tools/command/allocations.cpp)
target_include_directories(test_embedding PRIVATE ${PROJECT_SOURCE_DIR}/tools/command)
foreach(name one-thread idle shapes programs)
  add_test(NAME process/${name} COMMAND test_embedding [${name}])
endforeach()
add_subdirectory(embedding/guest)

set(check_package ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh)
add_test(NAME package/archive COMMAND ${check_package} archive ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
set_tests_properties(package/archive PROPERTIES ENVIRONMENT READELF=${CMAKE_READELF})
# It builds Tenon once more, so it runs only under `-C long`.
add_test(NAME package/fetch COMMAND ${check_package} fetch ${PROJECT_SOURCE_DIR} CONFIGURATIONS long)

add_subdirectory(docs)
add_subdirectory(examples)
add_subdirectory(fuzz)
