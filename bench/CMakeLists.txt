add_executable(caffe_pyramid caffe_pyramid.cc)
target_link_libraries(caffe_pyramid PRIVATE Tensorling::caffe)
