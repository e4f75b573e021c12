# Puts blobs/ beside a Flutter program, where tflite_flutter looks for its library.
# Include this file at the end of the project's windows/CMakeLists.txt or linux/CMakeLists.txt.
install(DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/blobs" DESTINATION . COMPONENT Runtime USE_SOURCE_PERMISSIONS)
