# An application that knows nothing of the checkout. Its sources are copies of the examples.
cmake_minimum_required(VERSION 3.25)
project(application C CXX)

if(TENON_URL)
  include(FetchContent)
  FetchContent_Declare(tenon GIT_REPOSITORY ${TENON_URL} GIT_TAG ${TENON_COMMIT})
  FetchContent_MakeAvailable(tenon)
else()
  find_package(tenon 0.1 REQUIRED)

  # Every header that is installed, as C++20.
  get_target_property(folder tenon::tenon INTERFACE_INCLUDE_DIRECTORIES)
  file(GLOB_RECURSE headers RELATIVE ${folder} ${folder}/tenon/*.hpp ${folder}/tenon/*.h)
  list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
  file(WRITE ${CMAKE_BINARY_DIR}/headers.cpp ${headers})
  add_library(headers OBJECT ${CMAKE_BINARY_DIR}/headers.cpp)
  set_target_properties(headers PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF NO_SYSTEM_FROM_IMPORTED ON)
  target_compile_options(headers PRIVATE -Wall -Wextra -pedantic-errors)
  target_link_libraries(headers PRIVATE tenon::tenon)
endif()

add_subdirectory(examples)
