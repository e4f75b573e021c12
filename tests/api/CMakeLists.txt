# Tests from outside: these see only the public headers and the shared library.

add_executable(cpp_api_test cpp_api_test.cc)
target_link_libraries(cpp_api_test PRIVATE Tensorling::tensorling GTest::gtest_main)
target_compile_definitions(cpp_api_test PRIVATE DEMO_MODEL="${PROJECT_SOURCE_DIR}/demo/fashion.tflite")
add_test(NAME cpp_api_test COMMAND cpp_api_test)
add_dependencies(unit_tests cpp_api_test first_c first_cpp)
if(MSVC)
  return()
endif()
target_compile_options(cpp_api_test PRIVATE -O0)

# Each public header compiles by itself in each language that it promises, under others' macros.
function(tensorling_add_header_test header compiler language standard)
  add_test(NAME header/${header}/${standard}
    COMMAND ${compiler} -x ${language} -std=${standard} -fsyntax-only -pedantic-errors -Werror -Wall -Wextra -Wshadow
            -Wconversion -I ${PROJECT_SOURCE_DIR}/include -DHEADER=<${header}>
            ${CMAKE_CURRENT_SOURCE_DIR}/under_macros.h)
endfunction()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*)
foreach(header ${headers})
  if(header MATCHES "\\.h$")
    tensorling_add_header_test(${header} ${CMAKE_C_COMPILER} c c89)
  endif()
  foreach(standard c++11 c++14 c++17 c++20)
    tensorling_add_header_test(${header} ${CMAKE_CXX_COMPILER} c++ ${standard})
  endforeach()
endforeach()
