# LLVM's own pipeline, and the programs that compare the simulator with it.
add_library(llvm_reference STATIC reference.cpp changed_model.cpp observer.cpp cases.cpp)
target_link_libraries(llvm_reference PUBLIC sweep_kernel sweep_llvm sweep_sim)
target_compile_definitions(llvm_reference PRIVATE POOLS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/pools")
# Changing a model means writing to members that LLVM keeps private.
target_compile_options(llvm_reference PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-access-control>)

set(plain plain/caches.cpp plain/front_end.cpp plain/inputs.cpp plain/ops.cpp plain/pipeline.cpp
          plain/run.cpp plain/units.cpp)
# Unoptimised, the plain simulator would take minutes.
set_source_files_properties(${plain} PROPERTIES COMPILE_OPTIONS -O2)
add_executable(differential differential.cpp comparison.cpp figures.cpp product.c recordings.cpp
                            replays.cpp ${plain})
target_link_libraries(differential llvm_reference sweep_config sweep_replay)

add_executable(reference_points points.cpp)
target_link_libraries(reference_points llvm_reference)

if(MCA_SWEEP_SANITIZE)
  add_test(NAME differential COMMAND differential --cases 15)
  add_test(NAME differential_mechanisms COMMAND differential --mechanisms --cases 15)
  add_test(NAME differential_replays COMMAND differential --replays --cases 10)
else()
  add_test(NAME differential COMMAND differential --cases 100)
  add_test(NAME differential_mechanisms COMMAND differential --mechanisms --cases 120)
  add_test(NAME differential_replays COMMAND differential --replays --cases 25)
endif()

# A ready instruction is blocked by other resources before a cycle's issues than after them.
add_test(NAME differential_pressure COMMAND differential --cpu haswell --seed 87 --cases 1)

add_test(NAME differential_recording
         COMMAND differential --cpu skylake,znver3 --cases 4 --recording
                 ${PROJECT_SOURCE_DIR}/tests/commands/format-1/walk.trace)

# BHive's blocks are no part of the project. 77 says that the test was skipped.
add_test(NAME differential_blocks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/blocks.sh
                                          $<TARGET_FILE:differential>)
set_tests_properties(differential_blocks PROPERTIES SKIP_RETURN_CODE 77)

add_executable(ports ports.cpp)
target_link_libraries(ports llvm_reference)
add_test(NAME ports COMMAND ports)
