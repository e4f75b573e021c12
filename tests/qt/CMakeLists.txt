# The Qt example, and a test of its window. test_qt.py builds both against an installed Tensorling.
cmake_minimum_required(VERSION 3.25)
project(TensorlingQtTest LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 11)
add_compile_options(-Wall -Wextra -Werror)
add_subdirectory(../../examples/qt example)
add_executable(window_test window_test.cc)
target_link_libraries(window_test PRIVATE classifier_window)
