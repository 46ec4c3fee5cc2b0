find_package(ONNX REQUIRED)

tenon_library(tenon_tensor tensor)

tenon_library(tenon_graph graph)
target_link_libraries(tenon_graph PUBLIC tenon_tensor)

tenon_library(tenon_operators operators)
target_link_libraries(tenon_operators PUBLIC tenon_graph)

tenon_library(tenon_interpreter interpreter)
target_link_libraries(tenon_interpreter PUBLIC tenon_graph)
# GCC vectorises its loops only at this level.
target_compile_options(tenon_interpreter PRIVATE $<$<CONFIG:Release>:-O3>)

tenon_library(tenon_onnx onnx)
target_link_libraries(tenon_onnx
  PUBLIC tenon_graph
  PRIVATE tenon_operators tenon_interpreter ONNX::onnx protobuf::libprotobuf)
# That sanitizer would give protobuf's messages another layout than its library has.
target_compile_options(tenon_onnx PRIVATE -fno-sanitize=thread)

tenon_library(tenon_runtime runtime)
target_link_libraries(tenon_runtime PUBLIC tenon_graph PRIVATE tenon_alloc TBB::tbb)
# It is half of TBB's hand-overs, which without the other half look like races.
set_source_files_properties(runtime/threads.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
