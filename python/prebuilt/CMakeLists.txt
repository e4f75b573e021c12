# `./run package` gives scikit-build-core this project in place of the real one. It compiles nothing: the wheel gets
# the binaries of the finished build in the folder BUILT.
cmake_minimum_required(VERSION 3.25)
project(TensorlingPrebuilt NONE)

file(GLOB module ${BUILT}/python/tensorling/_native.*)
file(GLOB command ${BUILT}/bin/tensorling ${BUILT}/bin/tensorling.exe)
file(GLOB notices ${BUILT}/sdk/LICENSE.*)
if(NOT module OR NOT command)
  message(FATAL_ERROR "Build the targets tensorling_python and tensorling_cli in ${BUILT} first")
endif()
install(PROGRAMS ${module} DESTINATION tensorling)
install(PROGRAMS ${command} DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(FILES ${notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
