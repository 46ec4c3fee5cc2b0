# Compiler settings for all of the project's own code. Contraction is off so that the interpreter
# rounds every operation.
function(tenon_configure target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off
    -fno-semantic-interposition)
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# tenon_library(NAME FOLDER) builds the sources under FOLDER. FOLDER/include is its interface.
function(tenon_library name folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${folder}/include PRIVATE ${folder})
  tenon_configure(${name})
endfunction()
