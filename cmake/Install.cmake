# The program finds its files relative to itself (src/cli/installed.c), so the layout under the
# prefix is fixed, and the build tree mirrors it.
set(data share/mca-sweep)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${data})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/${data}/scripts SYMBOLIC)

set_target_properties(mca-sweep PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mca-sweep DESTINATION bin)
install(DIRECTORY configs machines DESTINATION ${data} USE_SOURCE_PERMISSIONS)
install(PROGRAMS scripts/find-python DESTINATION ${data}/scripts)
include(cmake/Library.cmake)
include(cmake/Python.cmake)
install(FILES scripts/completion.bash DESTINATION share/bash-completion/completions
        RENAME mca-sweep)
install(DIRECTORY docs DESTINATION share/doc/mca-sweep PATTERN *.in EXCLUDE)
install(FILES README.md DESTINATION share/doc/mca-sweep OPTIONAL)
install(FILES LICENSE DESTINATION share/doc/mca-sweep RENAME copyright)

install(CODE "set(program [[$<TARGET_FILE:mca-sweep>]])
              set(version ${PROJECT_VERSION})
              set(manual [[${PROJECT_BINARY_DIR}/mca-sweep.1]])")
install(SCRIPT cmake/Manual.cmake)
install(FILES ${PROJECT_BINARY_DIR}/mca-sweep.1 DESTINATION share/man/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mca-sweep project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "design-space explorer for CPU pipelines")
set(CPACK_PACKAGE_DESCRIPTION
    "Sweeps the parameters of a simulated core over loops and recorded programs, and
finds knees, sensitivities and Pareto fronts. Recording a program needs
qemu-user; qemu-user-static cannot load the plugin.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "python3, python3-h5netcdf, python3-h5py, python3-matplotlib, python3-numpy, python3-xarray")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-${LLVM_VERSION_MAJOR}, qemu-user")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, gfortran, openmpi-bin, python3-scipy, slurm-client")

string(REGEX REPLACE "[][+.*?()^$|]" "\\\\\\0" top "${PROJECT_SOURCE_DIR}")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES "^${top}/(build[^/]*|\\.git|\\.[a-z]+_cache)(/|$)" "^${top}/results(/|$)"
                              "/__pycache__(/|$)" "/_CPack_Packages(/|$)")
include(CPack)
