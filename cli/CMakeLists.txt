file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(tensorling_cli ${sources})
set_target_properties(tensorling_cli PROPERTIES OUTPUT_NAME tensorling PDB_NAME tensorling_cli)
target_include_directories(tensorling_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tensorling_cli PRIVATE tensorling_static tensorling_internal tensorling_cli_dependencies)
tensorling_add_version_resource(tensorling_cli "Tensorling's command line")
if(MINGW)
  target_link_options(tensorling_cli PRIVATE -municode)
endif()

# These two hold CLI11 and nlohmann-json, which take long to optimise and run once.
if(NOT MSVC)
  set_source_files_properties(main.cc report_json.cc PROPERTIES COMPILE_OPTIONS -O0)
endif()
