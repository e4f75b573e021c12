set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(toolchain linux)
include(${CMAKE_CURRENT_LIST_DIR}/conda.cmake)
