# Each *_test.cc is a program, so that one can be rebuilt alone. `unit_tests` builds them all.
file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
file(GLOB support CONFIGURE_DEPENDS *.cc)
list(FILTER support EXCLUDE REGEX "_test\\.cc$")

# Optimising tests takes longer than running them.
if(NOT MSVC)
  add_compile_options(-O0)
endif()

# CMake would compile programs with -fPIE and the library with -fPIC, and they could not share a precompiled header.
set(CMAKE_CXX_COMPILE_OPTIONS_PIE ${CMAKE_CXX_COMPILE_OPTIONS_PIC})

add_custom_target(unit_tests)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC tensorling_engine GTest::gtest)
tensorling_precompile(test_support <gtest/gtest.h>)
foreach(source ${tests})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(TENSORLING_PRECOMPILE)
    target_precompile_headers(${name} REUSE_FROM test_support)
  endif()
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(unit_tests ${name})
endforeach()
target_compile_definitions(ops_table_test PRIVATE TL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
