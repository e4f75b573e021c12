# What every shipped binary needs: an export list, a version resource, import libraries and a place in the SDK.

function(tensorling_add_version_resource target description)
  if(NOT WIN32)
    return()
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(name ${target} OUTPUT_NAME)
  if(type STREQUAL "EXECUTABLE")
    set(file_type VFT_APP)
    set(file_name ${name}.exe)
  else()
    set(file_type VFT_DLL)
    set(file_name ${target}.dll)
  endif()
  # A library of its own, as the resource compiler cannot take the options of the C++ code.
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sdk/version.rc.in ${target}.rc @ONLY)
  add_library(${target}_version OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${target}.rc)
  target_link_libraries(${target} PRIVATE $<TARGET_OBJECTS:${target}_version>)
  add_dependencies(${target} ${target}_version)
endfunction()

# MinGW's own import library does not suit Microsoft's linker: on x86 it is refused under /SAFESEH.
function(tensorling_add_msvc_import_library target definitions)
  find_program(TENSORLING_LLVM_LIB NAMES llvm-lib llvm-lib-19 llvm-lib-18 llvm-lib-14)
  if(NOT TENSORLING_LLVM_LIB)
    message(STATUS "${target}.lib, for Visual Studio, is not made: it needs llvm-lib")
    return()
  endif()
  set(library $<TARGET_LINKER_FILE_DIR:${target}>/${target}.lib)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${TENSORLING_LLVM_LIB} /def:${definitions} /out:${library}
            /machine:$<IF:$<EQUAL:${CMAKE_SIZEOF_VOID_P},8>,x64,x86>)
  set_target_properties(${target} PROPERTIES TENSORLING_MSVC_IMPORT_LIBRARY ${library})
endfunction()

# Makes the shared library `target` export the functions in the file EXPORTS, and nothing else. That file is a list
# with one name on a line, or a header in which they are the lines that begin with TL_API.
# Users link it as Tensorling::TARGET, unless it is a PLUGIN, which Tensorling itself loads.
function(tensorling_ship_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg PLUGIN "EXPORTS;DESCRIPTION" "")
  cmake_path(ABSOLUTE_PATH arg_EXPORTS)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${arg_EXPORTS})
  if(arg_EXPORTS MATCHES "\\.h$")
    file(READ ${arg_EXPORTS} header)
    string(REGEX MATCHALL "\nTL_API [^(]+" names "${header}")
    list(TRANSFORM names REPLACE ".*[ *]" "")
  else()
    file(STRINGS ${arg_EXPORTS} names REGEX "^[A-Za-z_]")
  endif()

  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
  if(WIN32)
    list(JOIN names "\n  " names)
    file(CONFIGURE OUTPUT ${stem}.def CONTENT "LIBRARY ${target}.dll\nEXPORTS\n  ${names}\n")
    target_sources(${target} PRIVATE ${stem}.def)
    set_target_properties(${target} PROPERTIES PREFIX "")
  elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    file(CONFIGURE OUTPUT ${stem}.map CONTENT "{ global: ${names}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script=${stem}.map)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${stem}.map)
  endif()
  if(MINGW)
    # The last option keeps the names of sections in the loaded image, where dll_runtime.cc looks for one.
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/base/mingw/dll_runtime.cc)
    target_link_options(${target} PRIVATE
      LINKER:--wrap=$<IF:$<EQUAL:${CMAKE_SIZEOF_VOID_P},8>,__imp_TlsAlloc,_imp__TlsAlloc@0>
      LINKER:--disable-long-section-names)
  endif()
  tensorling_add_version_resource(${target} "${arg_DESCRIPTION}")

  set_target_properties(${target} PROPERTIES TENSORLING_DESCRIPTION "${arg_DESCRIPTION}")
  if(arg_PLUGIN)
    set_property(GLOBAL APPEND PROPERTY TENSORLING_PLUGINS ${target})
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY TENSORLING_LIBRARIES ${target})
  add_library(Tensorling::${target} ALIAS ${target})
  if(MINGW)
    tensorling_add_msvc_import_library(${target} ${stem}.def)
  endif()
endfunction()
