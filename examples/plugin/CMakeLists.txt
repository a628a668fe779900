cmake_minimum_required(VERSION 3.18)
project(TextPlugin C)

find_program(SMELT smelt REQUIRED)
set(PACKAGES ${CMAKE_CURRENT_SOURCE_DIR}/Text ${CMAKE_CURRENT_SOURCE_DIR}/Host)
list(TRANSFORM PACKAGES APPEND /*.st OUTPUT_VARIABLE PATTERNS)
file(GLOB_RECURSE TONEL CONFIGURE_DEPENDS ${PATTERNS})

add_custom_command(
  OUTPUT generated/TextPlugin.c
  COMMAND ${SMELT} build ${PACKAGES} --class TextPlugin --emit c -o generated
  DEPENDS ${TONEL} ${SMELT}
  VERBATIM)

add_library(TextPlugin SHARED generated/TextPlugin.c)
target_include_directories(TextPlugin PRIVATE include)

add_executable(mock mock.c)
target_include_directories(mock PRIVATE include)
target_link_libraries(mock ${CMAKE_DL_LIBS})
