find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# All that an application links: <tenon/tenon.hpp>.
tenon_library(tenon api)
target_link_libraries(tenon PUBLIC tenon_jit tenon_onnx tenon_operators tenon_interpreter)
target_compile_features(tenon INTERFACE cxx_std_20)
add_library(tenon::tenon ALIAS tenon)

# What the command does, as functions that give data, and that data as text and JSON.
tenon_library(tenon_reports reports)
target_link_libraries(tenon_reports PUBLIC tenon PRIVATE nlohmann_json::nlohmann_json)

add_executable(tenon_command command/allocations.cpp command/arguments.cpp command/main.cpp)
tenon_configure(tenon_command)
target_link_libraries(tenon_command PRIVATE tenon_reports CLI11::CLI11)
target_compile_definitions(tenon_command PRIVATE TENON_VERSION="${PROJECT_VERSION}")
set_target_properties(tenon_command PROPERTIES OUTPUT_NAME tenon)
