# Every dependency and its version. Each is headers only or is compiled here, so the binaries need none of them.
include(${CMAKE_CURRENT_LIST_DIR}/Obtain.cmake)
find_package(Threads REQUIRED)

# Others' code as a static library, which is built only if something links it.
function(tensorling_add_third_party name folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC ${folder})
  target_compile_options(${name} PRIVATE "$<IF:$<BOOL:${MSVC}>,/w,-w;-ffunction-sections;-fdata-sections>")
  if(TENSORLING_SANITIZE)
    target_compile_options(${name} PRIVATE -fno-sanitize=undefined,float-cast-overflow)
  endif()
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# ---- The engine: tensorling_dependencies ----

tensorling_obtain(HIGHWAY_INCLUDE_DIR NAME highway
  FILE hwy/base.h MATCHES "define HWY_MINOR 4$" SYSTEM . CONDA libhwy=1.4.0
  URL https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz)
tensorling_obtain(FMT_INCLUDE_DIR NAME fmt SUBDIR include
  FILE fmt/core.h MATCHES "define FMT_VERSION 901" SYSTEM . APT fmtlib
  URL https://github.com/fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz)
tensorling_obtain(FLATBUFFERS_INCLUDE_DIR NAME flatbuffers SUBDIR include
  FILE flatbuffers/base.h MATCHES "define FLATBUFFERS_VERSION_MAJOR 2$" SYSTEM . APT flatbuffers
  URL https://github.com/google/flatbuffers/archive/refs/tags/v2.0.8.tar.gz)
tensorling_obtain(EIGEN_INCLUDE_DIR NAME eigen
  FILE Eigen/src/Core/util/Macros.h MATCHES "define EIGEN_MAJOR_VERSION 4$" SYSTEM eigen3 APT eigen3
  URL https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz)
tensorling_obtain(FARMHASH_SOURCE_DIR NAME farmhash SUBDIR src
  FILE farmhash.cc MATCHES "Fingerprint64" APT farmhash
  URL https://github.com/google/farmhash/archive/0d859a811870d10f53a594927d0d0b97573ad06d.tar.gz)
tensorling_obtain(PROTOZERO_INCLUDE_DIR NAME protozero SUBDIR include
  FILE protozero/version.hpp MATCHES "define PROTOZERO_VERSION_MINOR [78]$" SYSTEM . DEB libprotozero-dev
  URL https://github.com/mapbox/protozero/archive/refs/tags/v1.7.1.tar.gz)
tensorling_obtain(PEGTL_INCLUDE_DIR NAME pegtl SUBDIR include
  FILE tao/pegtl/version.hpp MATCHES "define TAO_PEGTL_VERSION \"3\\.2" SYSTEM . APT tao-pegtl
  URL https://github.com/taocpp/PEGTL/archive/refs/tags/3.2.7.tar.gz)
tensorling_obtain(ZLIB_SOURCE_DIR NAME zlib
  FILE zlib.h MATCHES "define ZLIB_VERSION \"1\\.(2\\.13|3)" APT zlib
  URL https://github.com/madler/zlib/archive/refs/tags/v1.2.13.tar.gz)
tensorling_obtain(SPNG_SOURCE_DIR NAME spng SUBDIR spng
  FILE spng.h MATCHES "define SPNG_VERSION_MINOR 7$" APT libspng
  URL https://github.com/randy408/libspng/archive/refs/tags/v0.7.3.tar.gz)
tensorling_obtain(JPEG_SOURCE_DIR NAME jpeg
  FILE CMakeLists.txt MATCHES "^set\\(VERSION 2\\.1\\.5" APT libjpeg-turbo
  URL https://github.com/libjpeg-turbo/libjpeg-turbo/archive/refs/tags/2.1.5.tar.gz)
include(${CMAKE_CURRENT_LIST_DIR}/Pictures.cmake)

tensorling_add_third_party(tensorling_farmhash ${FARMHASH_SOURCE_DIR} farmhash.cc)
target_compile_definitions(tensorling_farmhash PRIVATE FARMHASH_NO_BUILTIN_EXPECT)

add_library(tensorling_dependencies INTERFACE)
target_include_directories(tensorling_dependencies SYSTEM INTERFACE
  ${HIGHWAY_INCLUDE_DIR} ${FMT_INCLUDE_DIR} ${FLATBUFFERS_INCLUDE_DIR} ${EIGEN_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR}
  ${PEGTL_INCLUDE_DIR})
target_compile_definitions(tensorling_dependencies INTERFACE
  HWY_HEADER_ONLY HWY_STATIC_DEFINE FLATBUFFERS_LOCALE_INDEPENDENT=0 EIGEN_MPL2_ONLY)
target_link_libraries(tensorling_dependencies INTERFACE
  tensorling_farmhash tensorling_jpeg tensorling_spng tensorling_zlib Threads::Threads)

# ---- The command line: tensorling_cli_dependencies ----

if(TENSORLING_BUILD_CLI)
  tensorling_obtain(CLI11_INCLUDE_DIR NAME cli11 SUBDIR include
    FILE CLI/Version.hpp MATCHES "define CLI11_VERSION_MAJOR 2$" SYSTEM . APT cli11
    URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.1.2.tar.gz)
  tensorling_obtain(JSON_INCLUDE_DIR NAME json SUBDIR include
    FILE nlohmann/json.hpp MATCHES "version 3\\.1[0-9]\\." SYSTEM . APT nlohmann-json3
    URL https://github.com/nlohmann/json/archive/refs/tags/v3.11.2.tar.gz)

  add_library(tensorling_cli_dependencies INTERFACE)
  target_include_directories(tensorling_cli_dependencies SYSTEM INTERFACE ${CLI11_INCLUDE_DIR} ${JSON_INCLUDE_DIR})
endif()

# ---- The tests: GTest::gtest and GTest::gtest_main ----

if(TENSORLING_BUILD_TESTS)
  find_package(GTest 1.11 CONFIG QUIET)
  if(NOT GTest_FOUND)
    tensorling_obtain(GOOGLETEST_SOURCE_DIR NAME googletest
      FILE CMakeLists.txt MATCHES "GOOGLETEST_VERSION 1\\.1[1-9]" APT googletest
      URL https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz)
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # So that its options heed the next two lines.
    set(INSTALL_GTEST OFF)
    set(gtest_force_shared_crt ON)
    add_subdirectory(${GOOGLETEST_SOURCE_DIR} googletest EXCLUDE_FROM_ALL SYSTEM)
  endif()
endif()
