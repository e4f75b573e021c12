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

add_executable(classification classification.cc)
target_link_libraries(classification PRIVATE Tensorling::caffe)

add_executable(tflite_cpp tflite.cc)
target_link_libraries(tflite_cpp PRIVATE Tensorling::tensorflowlite_c)

add_executable(tflite_c tflite.c)
target_link_libraries(tflite_c PRIVATE Tensorling::tensorflowlite_c)

add_executable(tensorflow_c tensorflow.c)
target_link_libraries(tensorflow_c PRIVATE Tensorling::tensorflow)

add_executable(label_image label_image.cc)
target_link_libraries(label_image PRIVATE Tensorling::tensorflow_cc)

# Windows looks for DLLs beside the program.
if(WIN32 AND PROJECT_IS_TOP_LEVEL)
  add_custom_target(copy_dlls ALL VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:Tensorling::tensorling>
            $<TARGET_FILE:Tensorling::tensorflow> $<TARGET_FILE:Tensorling::tensorflowlite_c>
            $<TARGET_FILE:Tensorling::tensorflow_cc> $<TARGET_FILE:Tensorling::caffe> $<TARGET_FILE_DIR:first_c>)
  add_dependencies(copy_dlls first_c)
endif()
