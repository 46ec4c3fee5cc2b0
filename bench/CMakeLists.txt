find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_executable(tenon-bench parts/calls.cpp parts/compiling.cpp parts/kernels.cpp parts/support.cpp)
tenon_configure(tenon-bench)
target_link_libraries(tenon-bench PRIVATE tenon_reports tenon_api tenon_alloc benchmark::benchmark_main)
target_compile_definitions(tenon-bench PRIVATE
  TENON_MINILM="${PROJECT_SOURCE_DIR}/build/models/real/minilm_published.onnx")

# The tools' clock and .npy files, without the compiler: Tenon's TBB, oneDNN and protobuf must stay
# out of a peer's process, which has versions of its own.
set(tools ${PROJECT_SOURCE_DIR}/tools)
add_library(tenon_bench_tools STATIC ${tools}/api/npy.cpp ${tools}/reports/timing.cpp)
tenon_configure(tenon_bench_tools)
target_include_directories(tenon_bench_tools PUBLIC ${tools}/api/include ${tools}/reports/include)
target_link_libraries(tenon_bench_tools PUBLIC tenon_interpreter tenon_operators)

# It measures what this very CPU can do.
add_executable(tenon-probe probe.cpp)
tenon_configure(tenon-probe)
target_compile_options(tenon-probe PRIVATE -O3 -march=native -ffp-contract=fast)
target_link_libraries(tenon-probe PRIVATE tenon_bench_tools Threads::Threads)

add_subdirectory(planner)
add_subdirectory(runners)
