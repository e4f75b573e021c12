# Also builds by itself against an installed Tensorling: cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(TensorlingExamples LANGUAGES C CXX)

if(NOT TARGET Tensorling::tensorling)
  find_package(Tensorling REQUIRED)
endif()

add_executable(first_cpp first.cc)
target_link_libraries(first_cpp PRIVATE Tensorling::tensorling)

add_executable(first_c first.c)
target_link_libraries(first_c PRIVATE Tensorling::tensorling)

add_executable(tflite_cpp tflite.cc)
target_link_libraries(tflite_cpp PRIVATE Tensorling::tensorflowlite_c)

add_executable(tflite_c tflite.c)
target_link_libraries(tflite_c PRIVATE Tensorling::tensorflowlite_c)
