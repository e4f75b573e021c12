set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(Python_INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR}/../../.deps/toolchains/python-win64/include)
set(Python_SABI_LIBRARY ${Python_INCLUDE_DIR}/../libs/python3.lib)
include(${CMAKE_CURRENT_LIST_DIR}/mingw.cmake)
