set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(toolchain aarch64)
include(${CMAKE_CURRENT_LIST_DIR}/conda.cmake)
