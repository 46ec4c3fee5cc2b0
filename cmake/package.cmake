# What `cmake --install` and CPack give: a tree that works wherever it is put.
include(CMakePackageConfigHelpers)

set(bundled ${CMAKE_INSTALL_LIBDIR}/tenon)
set(config ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)

install(CODE "cmake_policy(VERSION 3.28...4.4)")
install(TARGETS tenon tenon_command EXPORT tenon RUNTIME_DEPENDENCY_SET dependencies)
# Few systems have these versions of oneDNN, TBB, ONNX and the C++ library. All have the C library.
install(RUNTIME_DEPENDENCY_SET dependencies DESTINATION ${bundled}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so"
  POST_EXCLUDE_REGEXES "^/(usr/)?lib.*/lib(gcc_s|stdc)")

# CMake would reserve room in the build's search paths with empty entries, which mean the current
# folder. So the build has the package's paths, ahead of its own, and installing drops the latter.
file(RELATIVE_PATH bin_to_lib /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
set(library_path $ORIGIN/tenon)
set(command_path $ORIGIN/${bin_to_lib}:$ORIGIN/${bin_to_lib}/tenon)
set_target_properties(tenon tenon_command PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(tenon PROPERTIES
  INSTALL_RPATH ${library_path} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set_target_properties(tenon_command PROPERTIES INSTALL_RPATH ${command_path})
install(CODE "
  set(root \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\")
  file(RPATH_SET FILE \"\${root}/${CMAKE_INSTALL_LIBDIR}/$<TARGET_FILE_NAME:tenon>\"
    NEW_RPATH [[${library_path}]])
  file(RPATH_SET FILE \"\${root}/${CMAKE_INSTALL_BINDIR}/tenon\"
    NEW_RPATH [[${command_path}]])")

# Headers in the folders that are left out are between the layers.
foreach(layer engine/tensor engine/graph engine/operators engine/interpreter engine/onnx
              engine/runtime passes jit/machine jit tools/api)
  install(DIRECTORY ${layer}/include/tenon TYPE INCLUDE
    REGEX "/include/tenon/(internal|interpreter|machine|runtime)$" EXCLUDE)
endforeach()
find_package(dlpack REQUIRED)
get_target_property(dlpack_folder dlpack::dlpack INTERFACE_INCLUDE_DIRECTORIES)
install(FILES ${dlpack_folder}/dlpack/dlpack.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon/dlpack)

install(EXPORT tenon NAMESPACE tenon:: FILE tenon-targets.cmake DESTINATION ${config})
configure_package_config_file(cmake/tenon-config.cmake.in tenon-config.cmake
  INSTALL_DESTINATION ${config} PATH_VARS bundled NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenon-config.cmake
  ${PROJECT_BINARY_DIR}/tenon-config-version.cmake DESTINATION ${config})

file(RELATIVE_PATH pkgconfig_to_root /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/tenon.pc.in tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME tenon-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  include(CPack)
endif()
