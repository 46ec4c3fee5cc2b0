# Each example is an application as a user would write it: C++20 or C11, and one target to link.
function(add_example source)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES CXX_STANDARD 20 C_STANDARD 11)
  target_compile_options(example_${name} PRIVATE
    -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
  target_link_libraries(example_${name} PRIVATE ${ARGN})
endfunction()

foreach(name option_prices classify audio_callback embedding_worker custom_operator rewrite forces fit)
  add_example(${name}.cpp tenon::tenon)
endforeach()
add_example(from_c.c tenon::tenon m)

# An exported model links nothing of Tenon's.
set(demo ${CMAKE_CURRENT_BINARY_DIR}/generated/demo)
set(model ${CMAKE_CURRENT_SOURCE_DIR}/models/demo.onnxtxt)
add_custom_command(OUTPUT ${demo}.o ${demo}.h
  COMMAND tenon::command export ${model} --output ${demo} --dim batch=2 --cpu x86-64
  DEPENDS tenon::command ${model})
add_example(exported.c m)
target_sources(example_exported PRIVATE ${demo}.o ${demo}.h)
target_include_directories(example_exported SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
