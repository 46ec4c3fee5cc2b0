add_executable(tenon-plan-bench main.cpp table.cpp)
tenon_configure(tenon-plan-bench)
target_link_libraries(tenon-plan-bench PRIVATE tenon_alloc)

add_test(NAME bench/planner
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tenon-plan-bench>
          -P ${PROJECT_SOURCE_DIR}/tests/alloc/plan_bench_test.cmake)
