include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS tensorling EXPORT Tensorling INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE THIRD_PARTY_NOTICES.md TYPE DOC)
if(TARGET tensorling_cli)
  install(TARGETS tensorling_cli)
endif()

# For find_package(Tensorling). The library has no dependencies to find, so its exported target is the whole package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tensorling)
install(EXPORT Tensorling NAMESPACE Tensorling:: FILE TensorlingConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(TensorlingConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TensorlingConfigVersion.cmake DESTINATION ${package_folder})
