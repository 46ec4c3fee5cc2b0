find_package(CLI11 REQUIRED)
find_package(dlpack REQUIRED)
find_package(nlohmann_json REQUIRED)

# The top layer. Tests that reach into the others link this one.
tenon_library(tenon_api api)
target_link_libraries(tenon_api
  PUBLIC tenon_jit tenon_onnx tenon_operators tenon_interpreter dlpack::dlpack)
target_compile_definitions(tenon_api PRIVATE TENON_VERSION="${PROJECT_VERSION}")

# All that an application links: every layer, in one shared library.
set(layers alloc tensor graph operators interpreter onnx runtime passes machine jit api)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:tenon_\\0>" OUTPUT_VARIABLE objects)
add_library(tenon SHARED ${objects})
add_library(tenon::tenon ALIAS tenon)
target_link_libraries(tenon PRIVATE tenon_api)
target_include_directories(tenon INTERFACE
  $<BUILD_INTERFACE:$<TARGET_PROPERTY:tenon_api,INTERFACE_INCLUDE_DIRECTORIES>>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tenon INTERFACE cxx_std_20)
target_link_options(tenon PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic  # Or it would hold on to a plug-in whose copy of a type it has bound to.
  LINKER:-z,now  # A real-time run must not enter the dynamic linker.
  LINKER:-z,nodelete)  # TBB's threads may outlive a plug-in that has loaded it.
# GNU ld would look for the library's own dependencies, and under a sysroot not find them.
target_link_options(tenon INTERFACE $<BUILD_INTERFACE:LINKER:--allow-shlib-undefined>)
set_target_properties(tenon PROPERTIES
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# What the command does, as functions that give data, and that data as text and JSON. Link it with
# tenon or with tenon_api.
tenon_library(tenon_reports reports)
target_link_libraries(tenon_reports
  PUBLIC $<COMPILE_ONLY:tenon_api>
  PRIVATE nlohmann_json::nlohmann_json)

add_executable(tenon_command command/allocations.cpp command/arguments.cpp command/main.cpp)
tenon_configure(tenon_command)
target_link_libraries(tenon_command PRIVATE tenon_reports tenon CLI11::CLI11)
target_compile_definitions(tenon_command PRIVATE TENON_VERSION="${PROJECT_VERSION}")
set_target_properties(tenon_command PROPERTIES OUTPUT_NAME tenon EXPORT_NAME command)
add_executable(tenon::command ALIAS tenon_command)
