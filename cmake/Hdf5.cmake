# Defines sweep_hdf5. Debian's shared HDF5 loads some forty libraries for cloud storage, which takes
# as long as all the rest of a short run. From its archives, the linker keeps only what we call.
find_package(HDF5 1.10.3 REQUIRED COMPONENTS C HL)
add_library(sweep_hdf5 INTERFACE)

get_filename_component(hdf5_folder "${HDF5_C_LIBRARY_hdf5}" DIRECTORY)
set(hdf5_archives ${hdf5_folder}/libhdf5_hl.a ${hdf5_folder}/libhdf5.a sz z m ${CMAKE_DL_LIBS}
                  -pthread -Wl,--gc-sections)
include(CheckSymbolExists)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
set(CMAKE_REQUIRED_LIBRARIES ${hdf5_archives})
check_symbol_exists(H5DSset_scale "hdf5.h;hdf5_hl.h" HDF5_ARCHIVES_LINK)
cmake_pop_check_state()

option(MCA_SWEEP_STATIC_HDF5 "Link HDF5 statically, to start faster" ${HDF5_ARCHIVES_LINK})
if(MCA_SWEEP_STATIC_HDF5)
  target_include_directories(sweep_hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
  # The archives are not position-independent, so the shared library takes the shared HDF5.
  set(is_shared "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>")
  target_link_libraries(sweep_hdf5 INTERFACE "$<$<NOT:${is_shared}>:${hdf5_archives}>"
                        "$<${is_shared}:hdf5::hdf5;hdf5::hdf5_hl>")
else()
  target_link_libraries(sweep_hdf5 INTERFACE hdf5::hdf5 hdf5::hdf5_hl)
endif()
