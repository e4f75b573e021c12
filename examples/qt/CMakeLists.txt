# cmake -S examples/qt -B build "-DCMAKE_PREFIX_PATH=SDK;QT"
cmake_minimum_required(VERSION 3.16)
project(TensorlingQtExample LANGUAGES CXX)

find_package(Tensorling REQUIRED)
find_package(QT NAMES Qt6 Qt5 REQUIRED COMPONENTS Widgets)
set(qt Qt${QT_VERSION_MAJOR})
find_package(${qt} REQUIRED COMPONENTS Widgets Concurrent)

add_library(classifier_window STATIC classifier.cc window.cc)
target_compile_features(classifier_window PUBLIC cxx_std_11)
target_include_directories(classifier_window PUBLIC .)
target_link_libraries(classifier_window PUBLIC Tensorling::tensorling ${qt}::Widgets PRIVATE ${qt}::Concurrent)

add_executable(classifier WIN32 main.cc)
target_link_libraries(classifier PRIVATE classifier_window)

# Windows looks for DLLs beside the program.
if(WIN32)
  add_custom_command(TARGET classifier POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:Tensorling::tensorling> $<TARGET_FILE_DIR:classifier>)
endif()
