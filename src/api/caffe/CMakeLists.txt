# Our own C API, and what Caffe's C++ headers need beside it.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(caffe SHARED ${sources} $<TARGET_OBJECTS:tensorling_api>)
target_link_libraries(caffe PRIVATE tensorling_engine)
target_include_directories(caffe INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/caffe/stand_ins>)
tensorling_optimise_for_size(caffe)
tensorling_batch(caffe)
if(NOT MSVC)
  # The path of a run needs speed.
  set_source_files_properties(forward.cc network.cc pictures.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
endif()
tensorling_ship_library(caffe DESCRIPTION "Caffe's C++ API, by Tensorling"
  EXPORTS ${PROJECT_SOURCE_DIR}/include/tensorling/tensorling.h ${PROJECT_SOURCE_DIR}/include/caffe/detail/c_api.h)
