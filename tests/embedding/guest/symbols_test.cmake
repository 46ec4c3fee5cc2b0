# cmake -DNM=... -DLIBRARY=... -P symbols_test.cmake
execute_process(COMMAND ${NM} --dynamic --defined-only --just-symbols ${LIBRARY}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "\ntenon_run\n" OR NOT symbols MATCHES "\n_ZN5tenon7compile")
  message(FATAL_ERROR "Tenon's own symbols are missing")
endif()
string(REGEX REPLACE "\n(tenon_|_Z(N|NK|T[ISV]N)5tenon)[^\n]*" "" others "\n${symbols}")
if(NOT others STREQUAL "\n")
  message(FATAL_ERROR "these are exported, and are not Tenon's: ${others}")
endif()
