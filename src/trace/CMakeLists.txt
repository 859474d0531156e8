add_folder(trace USES support LIBRARIES PkgConfig::ZSTD PkgConfig::DEFLATE stdc++)

add_library(qemu_plugin MODULE plugin/plugin.c)
target_compile_definitions(qemu_plugin PRIVATE _GNU_SOURCE)
# QEMU has no sanitizer's runtime to lend it.
target_compile_options(qemu_plugin PRIVATE -fno-sanitize=all)
target_link_options(qemu_plugin PRIVATE -fno-sanitize=all -pthread)
set_target_properties(qemu_plugin PROPERTIES PREFIX "" OUTPUT_NAME qemu-plugin
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mca-sweep)
add_dependencies(sweep_trace qemu_plugin)
install(TARGETS qemu_plugin DESTINATION lib/mca-sweep)
