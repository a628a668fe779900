cmake_minimum_required(VERSION 3.21)
project(words C)

find_program(SMELT smelt REQUIRED)
set(SMELT_BACKEND c CACHE STRING "c or native")

set(library ${CMAKE_CURRENT_BINARY_DIR}/libwords.a)
set(header ${CMAKE_CURRENT_BINARY_DIR}/words.h)
add_custom_command(
    OUTPUT ${library} ${header}
    COMMAND ${SMELT} build ${CMAKE_CURRENT_SOURCE_DIR}/words.sysmel --emit staticlib --api words -o ${library}
        --backend ${SMELT_BACKEND} --cc ${CMAKE_C_COMPILER} --depfile ${library}.d
    DEPFILE ${library}.d
    VERBATIM)

add_executable(count main.c ${header})
target_include_directories(count PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(count PRIVATE ${library} m)
