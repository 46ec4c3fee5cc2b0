tenon_library(tenon_alloc .)
