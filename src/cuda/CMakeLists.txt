# The CUDA back end. nvcc compiles only device code, which is the same for every host, and the library links nothing of
# CUDA's; so any compiler can build the rest, and Linux's toolkit serves a cross build for Windows.
find_program(TENSORLING_NVCC nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin NO_CMAKE_FIND_ROOT_PATH)
if(NOT TENSORLING_NVCC OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(STATUS "The CUDA back end is not built: it needs nvcc and a 64-bit target")
  return()
endif()

execute_process(COMMAND ${TENSORLING_NVCC} --version OUTPUT_VARIABLE version_text)
if(NOT version_text MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
  message(STATUS "The CUDA back end is not built: ${TENSORLING_NVCC} is older than CUDA 12")
  return()
elseif(CMAKE_MATCH_1 EQUAL 12)
  set(oldest 50)
else()
  set(oldest 75)
endif()

file(REAL_PATH ${TENSORLING_NVCC} nvcc_file)
cmake_path(GET nvcc_file PARENT_PATH toolkit_bin)
find_program(TENSORLING_BIN2C bin2c HINTS ${toolkit_bin} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
find_file(TENSORLING_CUDA_HEADER cuda.h HINTS ${toolkit_bin}/../include PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
# Only this header: its folder may be the host's /usr/include, which a cross compiler must not see.
configure_file(${TENSORLING_CUDA_HEADER} toolkit/cuda.h COPYONLY)

set(TENSORLING_CUDA_ARCHITECTURES "${oldest}-virtual;80-real;90" CACHE STRING
    "GPUs to compile for: N-real is machine code, N-virtual is PTX for the driver to finish, and N is both")
foreach(architecture ${TENSORLING_CUDA_ARCHITECTURES})
  string(REGEX MATCH "^[0-9]+" number ${architecture})
  if(NOT architecture MATCHES "-virtual$")
    list(APPEND targets -gencode=arch=compute_${number},code=sm_${number})
  endif()
  if(NOT architecture MATCHES "-real$")
    list(APPEND targets -gencode=arch=compute_${number},code=compute_${number})
  endif()
endforeach()

file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*)
add_custom_command(OUTPUT kernels.c
  COMMAND ${TENSORLING_NVCC} -std=c++17 -fatbin -Xfatbin=-compress-all -Wno-deprecated-gpu-targets --threads 2 ${targets}
          -I${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR}/kernels/kernels.cu -o kernels.fatbin
  COMMAND ${TENSORLING_BIN2C} --const --type longlong --name tensorling_cuda_kernels kernels.fatbin > kernels.c
  DEPENDS ${kernel_sources} ../device/seam.h ../device/arithmetic.h
  COMMENT "Compiling the CUDA kernels" VERBATIM)

file(GLOB host_sources CONFIGURE_DEPENDS *.cc)
add_library(tensorling_cuda SHARED ${host_sources} ../base/error.cc ../base/windows_text.cc
            ../device/shared_library.cc kernels.c)
target_include_directories(tensorling_cuda SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/toolkit)
target_link_libraries(tensorling_cuda PRIVATE tensorling_internal ${CMAKE_DL_LIBS})
tensorling_ship_library(tensorling_cuda PLUGIN EXPORTS exports.txt DESCRIPTION "Tensorling's CUDA back end")
