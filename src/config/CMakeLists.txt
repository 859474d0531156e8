add_folder(config USES model LIBRARIES PkgConfig::MUPARSER)

set(folder ${PROJECT_SOURCE_DIR}/machines)
set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedMachines.cmake)
set(texts ${CMAKE_CURRENT_BINARY_DIR}/machine_texts.c)
file(GLOB_RECURSE machines CONFIGURE_DEPENDS ${folder}/*.ini)
# Removing a file makes no other newer, but it does change this list.
set(list ${CMAKE_CURRENT_BINARY_DIR}/machines.txt)
file(GENERATE OUTPUT ${list} CONTENT "${machines}")
add_custom_command(OUTPUT ${texts} DEPENDS ${machines} ${list} ${script} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -Dfolder=${folder} -Doutput=${texts} -P ${script})
target_sources(sweep_config PRIVATE ${texts})
