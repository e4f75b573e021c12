# TensorFlow Lite's C API.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(tensorflowlite_c SHARED ${sources})
target_link_libraries(tensorflowlite_c PRIVATE tensorling_engine)
target_include_directories(tensorflowlite_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
tensorling_batch(tensorflowlite_c tensors.cc)
tensorling_ship_library(tensorflowlite_c EXPORTS exports.txt DESCRIPTION "TensorFlow Lite's C API, by Tensorling")
