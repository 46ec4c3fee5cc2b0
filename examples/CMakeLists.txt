# Each example is an application as a user would write it: C++20, and one target to link.
foreach(name option_prices classify rewrite forces fit)
  add_executable(example_${name} ${name}.cpp)
  set_target_properties(example_${name} PROPERTIES CXX_STANDARD 20)
  target_compile_options(example_${name} PRIVATE -Wall -Wextra -Wpedantic)
  target_link_libraries(example_${name} PRIVATE tenon::tenon)
endforeach()
