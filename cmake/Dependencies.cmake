find_package(Threads REQUIRED)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

# What the engine needs: Highway, fmt and FlatBuffers, as headers.
add_library(tensorling_dependencies INTERFACE)
target_include_directories(tensorling_dependencies SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(tensorling_dependencies INTERFACE
  HWY_HEADER_ONLY HWY_STATIC_DEFINE FLATBUFFERS_LOCALE_INDEPENDENT=0)
target_link_libraries(tensorling_dependencies INTERFACE Threads::Threads)
