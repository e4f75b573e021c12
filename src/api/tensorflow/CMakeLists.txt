# TensorFlow's C API, under both of the names that programs link. The C++ API is in headers above it.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(tensorflow_api OBJECT ${sources})
target_link_libraries(tensorflow_api PRIVATE tensorling_engine)
tensorling_optimise_for_size(tensorflow_api)
tensorling_batch(tensorflow_api)
if(NOT MSVC)
  # The path of a run needs speed.
  set_source_files_properties(runner.cc tensor.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
endif()

function(tensorling_add_tensorflow_library name description)
  add_library(${name} SHARED $<TARGET_OBJECTS:tensorflow_api>)
  target_link_libraries(${name} PRIVATE tensorling_engine)
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Its own calls must not reach a TensorFlow that the process has loaded too.
    target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions)
  endif()
  tensorling_ship_library(${name} EXPORTS exports.txt DESCRIPTION "${description}")
endfunction()

tensorling_add_tensorflow_library(tensorflow "TensorFlow's C API, by Tensorling")
tensorling_add_tensorflow_library(tensorflow_cc "TensorFlow's C++ API, by Tensorling")
