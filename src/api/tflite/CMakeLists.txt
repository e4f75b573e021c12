# TensorFlow Lite's C API.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(tensorling_lite OBJECT ${sources})
target_link_libraries(tensorling_lite PRIVATE tensorling_engine)
tensorling_batch(tensorling_lite tensors.cc)

add_library(tensorflowlite_c SHARED $<TARGET_OBJECTS:tensorling_lite>)
target_link_libraries(tensorflowlite_c PRIVATE tensorling_engine)
target_include_directories(tensorflowlite_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
tensorling_ship_library(tensorflowlite_c EXPORTS exports.txt DESCRIPTION "TensorFlow Lite's C API, by Tensorling")
