# conda-forge's GCC and glibc 2.28, which ./run installs. The C++ library is linked in, as old systems have an old one.
set(CMAKE_SYSTEM_NAME Linux)
get_filename_component(toolchain ${CMAKE_CURRENT_LIST_DIR}/../../.deps/toolchains/${toolchain} ABSOLUTE)
set(CMAKE_C_COMPILER ${toolchain}/bin/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${toolchain}/bin/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-g++)
set(CMAKE_SYSROOT ${toolchain}/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu/sysroot)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc -Wl,--no-undefined")
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc")
# Its libstdc++ has 10 MB of debugging information.
set(CMAKE_EXE_LINKER_FLAGS_RELEASE_INIT -s)
set(CMAKE_SHARED_LINKER_FLAGS_RELEASE_INIT -s)
set(CMAKE_MODULE_LINKER_FLAGS_RELEASE_INIT -s)
include(${CMAKE_CURRENT_LIST_DIR}/not_the_host.cmake)
