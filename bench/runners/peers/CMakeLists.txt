execute_process(
  COMMAND ${TENON_PEERS_PYTHON} -c "import sysconfig; print(sysconfig.get_path('platlib'), end='')"
  OUTPUT_VARIABLE packages
  COMMAND_ERROR_IS_FATAL ANY)

# The wheel lacks the link by which the loader looks its library up.
file(GLOB library ${packages}/onnxruntime/capi/libonnxruntime.so.*)
set(link ${CMAKE_CURRENT_BINARY_DIR}/libonnxruntime.so.1)
file(CREATE_LINK ${library} ${link} SYMBOLIC)
tenon_runner(onnxruntime ${link})
target_include_directories(runner-onnxruntime SYSTEM PRIVATE
  ${TENON_ONNXRUNTIME}/include/onnxruntime/core/session)

file(GLOB library ${packages}/openvino/libs/libopenvino.so.*)
tenon_runner(openvino ${library})
target_include_directories(runner-openvino SYSTEM PRIVATE ${packages}/openvino/include)
