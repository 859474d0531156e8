# Loading the shared libLLVM takes longer than simulating a small kernel; its MC layer alone,
# linked statically, does not. The archives need the development files of zstd.
set(has_archives OFF)
if(EXISTS ${LLVM_LIBRARY_DIR}/libLLVMMCA.a AND (zstd_FOUND OR NOT LLVM_ENABLE_ZSTD))
  set(has_archives ON)
endif()
option(MCA_SWEEP_STATIC_LLVM "Link LLVM's MC layer statically, to start faster" ${has_archives})

set(llvm_libraries LLVM)
if(MCA_SWEEP_STATIC_LLVM)
  set(llvm_libraries LLVMMCA LLVMMCParser LLVMMCDisassembler LLVMObject LLVMDebugInfoDWARF
                     LLVMDemangle)
  foreach(backend ${LLVM_TARGETS_TO_BUILD})
    foreach(part Info Desc AsmParser Disassembler TargetMCA)
      if(TARGET LLVM${backend}${part})
        list(APPEND llvm_libraries LLVM${backend}${part})
      endif()
    endforeach()
  endforeach()
  list(APPEND llvm_libraries -Wl,--gc-sections -Wl,--as-needed)
endif()

add_folder(llvm USES model LIBRARIES ${llvm_libraries})
target_include_directories(sweep_llvm SYSTEM PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:${LLVM_INCLUDE_DIRS}>")
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(sweep_llvm PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()

# Off by default, since clang-tidy cannot read another compiler's, and it hides a missing include.
option(MCA_SWEEP_PRECOMPILE "Precompile LLVM's headers, to build faster" OFF)
if(MCA_SWEEP_PRECOMPILE)
  target_precompile_headers(sweep_llvm PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/internal.h>")
endif()
