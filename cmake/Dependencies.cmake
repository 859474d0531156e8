# Results are those of one release of LLVM, so no other will do; see docs/architecture.md.
set(llvm_major 22)
find_program(LLVM_CONFIG NAMES llvm-config-${llvm_major} llvm-config NAMES_PER_DIR)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --cmakedir OUTPUT_VARIABLE llvm_hint
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(LLVM ${llvm_major}.1 QUIET CONFIG HINTS ${llvm_hint}
             PATHS /usr/lib/llvm-${llvm_major} /usr/lib64/llvm${llvm_major}
                   /usr/lib/llvm/${llvm_major})
if(NOT LLVM_FOUND)
  set(others "")
  foreach(version file IN ZIP_LISTS LLVM_CONSIDERED_VERSIONS LLVM_CONSIDERED_CONFIGS)
    string(APPEND others "  found LLVM ${version}: ${file}\n")
  endforeach()
  message(FATAL_ERROR "mca-sweep needs the development files of LLVM ${llvm_major}.\n${others}"
                      "Install them (Debian: llvm-${llvm_major}-dev; conda-forge: llvmdev), or "
                      "name their prefix with -DLLVM_ROOT=FOLDER.")
endif()
message(STATUS "Found LLVM ${LLVM_PACKAGE_VERSION}: ${LLVM_DIR}")

find_package(OpenMP REQUIRED COMPONENTS C)
include(${CMAKE_CURRENT_LIST_DIR}/Hdf5.cmake)
find_package(GSL REQUIRED)
find_package(PkgConfig REQUIRED)
# RHEL 9 has this GLib. With the two macros, the compiler warns of any call that is newer.
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
target_compile_definitions(PkgConfig::GLIB INTERFACE GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68
                                                     GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
