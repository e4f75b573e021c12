set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(toolchain linux)
set(Python_INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR}/../../.deps/toolchains/python-linux/include/python3.11)
include(${CMAKE_CURRENT_LIST_DIR}/conda.cmake)
