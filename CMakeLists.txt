cmake_minimum_required(VERSION 3.25)
project(Tensorling VERSION 0.1.0 LANGUAGES C CXX)

option(TENSORLING_BUILD_CLI "Build the command line" ${PROJECT_IS_TOP_LEVEL})
option(TENSORLING_BUILD_TESTS "Define the target unit_tests, which builds the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(TENSORLING_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(TENSORLING_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
if(TENSORLING_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
endif()
