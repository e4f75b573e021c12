# A stand-in for NVIDIA's driver, with which the real back end and its kernels' source run on the CPU.
add_library(cuda_emulator SHARED driver.cc kernels.cc threads.cc)
target_include_directories(cuda_emulator PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_include_directories(cuda_emulator SYSTEM PRIVATE $<TARGET_PROPERTY:tensorling_cuda,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(cuda_emulator PRIVATE -O1 -U_FORTIFY_SOURCE -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(cuda_emulator PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(cuda_emulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default
                                               LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(unit_tests cuda_emulator tensorling_cuda)

set(environment LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR} TENSORLING_CUDA_LIBRARY=$<TARGET_FILE:tensorling_cuda>)
foreach(name device_kernels_test device_backend_test)
  add_test(NAME emulated_${name} COMMAND ${name})
  set_tests_properties(emulated_${name} PROPERTIES ENVIRONMENT "${environment};TENSORLING_CUDNN=off;TENSORLING_TEST_GPU=1")
endforeach()

# add_start_failure(NAME VARIABLE=VALUE WORDS): with that setting, the back end must refuse to start, and say why.
function(add_start_failure name setting words)
  add_test(NAME emulated_${name} COMMAND device_kernels_test --gtest_filter=*.Resampling)
  set_tests_properties(emulated_${name} PROPERTIES ENVIRONMENT "${environment};TENSORLING_TEST_GPU=1;${setting}"
                                                   PASS_REGULAR_EXPRESSION "${words}")
endfunction()
add_start_failure(old_driver EMULATED_DRIVER=old "driver is for CUDA 11.4")
add_start_failure(no_gpu EMULATED_DRIVER=without_gpu "driver found no GPU")
add_start_failure(no_cudnn TENSORLING_CUDNN=${CMAKE_CURRENT_SOURCE_DIR} "cuDNN 9 is missing")
