add_folder(sim USES model)

# Only called where the processor has them.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(out_of_order_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi;-mbmi2")
endif()

# Packing pairs of pointers into vectors only lengthens the cycle's dependency chains.
set_property(SOURCE out_of_order_lean.c out_of_order_avx2.c out_of_order_full.c APPEND
             PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
