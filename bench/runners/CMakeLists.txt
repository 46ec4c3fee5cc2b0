set(TENON_PEERS_PYTHON "" CACHE FILEPATH "A Python that has the packages of bench/requirements.txt")

add_library(tenon_runner OBJECT main.cpp)
tenon_configure(tenon_runner)
target_include_directories(tenon_runner PUBLIC .)
target_link_libraries(tenon_runner PUBLIC tenon_bench_tools PRIVATE nlohmann_json::nlohmann_json)

# All that bench/run_suite.py starts.
add_custom_target(tenon_suite)
add_dependencies(tenon_suite tenon-probe)

# tenon_runner(ENGINE LIBRARY...) builds runner-ENGINE from ENGINE.cpp.
function(tenon_runner engine)
  add_executable(runner-${engine} ${engine}.cpp)
  tenon_configure(runner-${engine})
  target_link_libraries(runner-${engine} PRIVATE tenon_runner ${ARGN})
  add_dependencies(tenon_suite runner-${engine})
endfunction()

tenon_runner(tenon tenon_reports tenon)
tenon_runner(interpreter tenon_onnx)
if(TENON_PEERS_PYTHON)
  add_subdirectory(peers EXCLUDE_FROM_ALL)
endif()
