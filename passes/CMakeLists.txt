tenon_library(tenon_passes .)
target_link_libraries(tenon_passes PUBLIC tenon_graph PRIVATE tenon_operators tenon_interpreter)
