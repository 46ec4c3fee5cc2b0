find_package(LLVM 22.1 REQUIRED CONFIG)
find_package(dnnl REQUIRED CONFIG)
find_package(cereal REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Static archives with hidden symbols, so that a host with its own LLVM keeps working.
llvm_map_components_to_libnames(llvm_libraries orcjit native scalaropts passes)
add_library(tenon_llvm INTERFACE)
target_include_directories(tenon_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(tenon_llvm INTERFACE ${llvm_libraries})
# Without its unused code, a fifth less of LLVM becomes resident. Other archives' symbols must stay
# visible: one may hold the program's allocator, or a sanitizer.
file(GLOB llvm_archives RELATIVE ${LLVM_LIBRARY_DIR} ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(JOIN llvm_archives : llvm_archives)
target_link_options(tenon_llvm INTERFACE LINKER:--exclude-libs,${llvm_archives} LINKER:--gc-sections)

# Object code from LLVM IR, and the IR of scalar operations.
tenon_library(tenon_machine machine)
target_link_libraries(tenon_machine PUBLIC tenon_tensor PRIVATE tenon_llvm)

file(GLOB sources CONFIGURE_DEPENDS
  *.cpp cache/*.cpp codegen/*.cpp export/*.cpp fusion/*.cpp loops/*.cpp onednn/*.cpp schedule/*.cpp)
add_library(tenon_jit STATIC ${sources})
target_include_directories(tenon_jit PUBLIC include PRIVATE .)
tenon_configure(tenon_jit)
target_link_libraries(tenon_jit
  PUBLIC tenon_passes tenon_runtime tenon_machine
  PRIVATE tenon_llvm DNNL::dnnl TBB::tbb cereal::cereal PkgConfig::xxhash)
# The cache tells builds apart by it.
target_link_options(tenon_jit INTERFACE LINKER:--build-id)
