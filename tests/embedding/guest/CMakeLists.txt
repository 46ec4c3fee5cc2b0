add_test(NAME guest/symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
  -DLIBRARY=$<TARGET_FILE:tenon> -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols_test.cmake)

function(guest_test name)
  add_executable(test_${name} ${name}_test.cpp)
  tenon_configure(test_${name})
  target_link_libraries(test_${name} PRIVATE ${ARGN} Catch2::Catch2WithMain)
  add_test(NAME guest/${name} COMMAND test_${name})
endfunction()

add_library(guest_plugin MODULE plugin.cpp)
tenon_configure(guest_plugin)
target_link_libraries(guest_plugin PRIVATE tenon)
# As any plug-in that is to leave memory: it must export nothing that another library could bind to.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/plugin.map "{ global: plugin_work; local: *; };")
target_link_options(guest_plugin PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/plugin.map)
guest_test(plugin)
add_dependencies(test_plugin guest_plugin)
target_compile_definitions(test_plugin PRIVATE TENON_PLUGIN="$<TARGET_FILE:guest_plugin>")

if(EXISTS ${TENON_ONNXRUNTIME})
  find_package(LLVM 22.1 REQUIRED CONFIG)
  guest_test(neighbours tenon_test_helpers tenon LLVM ${TENON_ONNXRUNTIME}/lib/libonnxruntime.so)
  target_sources(test_neighbours PRIVATE ../models.cpp)
  target_include_directories(test_neighbours PRIVATE ..)
  target_include_directories(test_neighbours SYSTEM PRIVATE
    ${LLVM_INCLUDE_DIRS} ${TENON_ONNXRUNTIME}/include/onnxruntime/core/session)
else()
  add_test(NAME guest/neighbours COMMAND "ONNX Runtime is missing: ./dev test installs it")
endif()
