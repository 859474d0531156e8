add_folder(kernel USES model llvm sim)
file(GLOB work_sources CONFIGURE_DEPENDS work/*.c work/*.h)
target_sources(sweep_kernel PRIVATE ${work_sources})
set_source_files_properties(compile.c PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE) # O_PATH
