# How a dependency is found or fetched. Dependencies.cmake says which ones there are.
include(FetchContent)

if(DEFINED ENV{TENSORLING_DEPS_DIR})
  set(default_folder $ENV{TENSORLING_DEPS_DIR})
elseif(PROJECT_IS_TOP_LEVEL)
  set(default_folder ${PROJECT_SOURCE_DIR}/.deps)
else()
  set(default_folder ${PROJECT_BINARY_DIR}/deps)
endif()
set(TENSORLING_DEPS_DIR ${default_folder} CACHE PATH "Where dependencies are kept, one folder each")

# The three functions below leave a package in `folder`, or nothing there if they cannot.
function(tensorling_from_conda package folder)
  find_program(TENSORLING_MICROMAMBA micromamba)
  if(NOT TENSORLING_MICROMAMBA)
    return()
  endif()
  message(STATUS "Getting ${package} from conda-forge")
  # Only the headers are used, so any platform's package will do.
  execute_process(
    COMMAND ${TENSORLING_MICROMAMBA} create --yes --quiet --prefix ${folder} --override-channels --channel conda-forge
            --platform linux-64 --no-deps ${package}
    RESULT_VARIABLE failed OUTPUT_QUIET)
  if(failed)
    file(REMOVE_RECURSE ${folder})
  endif()
endfunction()

# A binary package of Debian or Ubuntu that holds only headers. It is unpacked and not installed.
function(tensorling_from_deb package folder)
  find_program(TENSORLING_APT apt-get)
  if(NOT TENSORLING_APT)
    return()
  endif()
  message(STATUS "Getting the package ${package}")
  set(download ${TENSORLING_DEPS_DIR}/apt/download)
  set(state ${TENSORLING_DEPS_DIR}/apt/binary)
  set(apt ${TENSORLING_APT} -qq -o Dir::State::Lists=${state}/lists -o Dir::Cache=${state}/cache)
  file(REMOVE_RECURSE ${download})
  file(MAKE_DIRECTORY ${download} ${state}/lists/partial ${state}/cache)
  execute_process(COMMAND ${apt} update OUTPUT_QUIET ERROR_QUIET)
  execute_process(COMMAND ${apt} download ${package} WORKING_DIRECTORY ${download} OUTPUT_QUIET ERROR_VARIABLE complaint)
  file(GLOB archive ${download}/*.deb)
  if(archive)
    execute_process(COMMAND dpkg-deb --extract ${archive} ${download} COMMAND_ERROR_IS_FATAL ANY)
    file(RENAME ${download}/usr ${folder})
  else()
    message(STATUS "apt has no ${package}: ${complaint}")
  endif()
  file(REMOVE_RECURSE ${download} ${state})
endfunction()

# A source package of Debian or Ubuntu, with their fixes. apt gets lists of its own, so this needs no root and changes
# nothing in the system.
function(tensorling_from_apt package folder)
  find_program(TENSORLING_APT apt-get)
  if(NOT TENSORLING_APT)
    return()
  endif()
  message(STATUS "Getting the source package ${package}")
  set(state ${TENSORLING_DEPS_DIR}/apt)
  set(apt ${TENSORLING_APT} -qq -o Dir::Etc::SourceList=${state}/sources.list -o Dir::Etc::SourceParts=-
      -o Dir::State::Lists=${state}/lists -o Dir::Cache=${state}/cache)

  get_property(updated GLOBAL PROPERTY TENSORLING_APT_UPDATED)
  if(NOT updated)
    set(CMAKE_SYSROOT "")  # Or CMake would ask the target's system.
    cmake_host_system_information(RESULT release QUERY DISTRIB_VERSION_CODENAME)
    execute_process(
      COMMAND ${TENSORLING_APT} indextargets --no-release-info --format "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)"
      OUTPUT_VARIABLE sources)
    string(REGEX MATCHALL "deb-src [^ ]+ ${release}(-updates|-security)? (main|universe)\n" sources "${sources}")
    list(REMOVE_DUPLICATES sources)
    file(MAKE_DIRECTORY ${state}/lists/partial ${state}/cache)
    file(WRITE ${state}/sources.list "" ${sources})
    execute_process(COMMAND ${apt} update OUTPUT_QUIET)
    set_property(GLOBAL PROPERTY TENSORLING_APT_UPDATED ON)
  endif()

  set(download ${state}/download)
  file(REMOVE_RECURSE ${download})
  file(MAKE_DIRECTORY ${download})
  execute_process(COMMAND ${apt} source --only-source ${package} WORKING_DIRECTORY ${download}
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
  file(GLOB unpacked ${download}/*/debian)
  if(failed OR NOT unpacked)
    message(STATUS "apt has no ${package}: ${complaint}")
  else()
    cmake_path(GET unpacked PARENT_PATH unpacked)
    file(RENAME ${unpacked} ${folder})
  endif()
  file(REMOVE_RECURSE ${download})
endfunction()

# Sets `variable` to the first of the folders in ARGN in which `file` has a line that matches `pattern`.
function(tensorling_first_match variable file pattern)
  foreach(folder ${ARGN})
    if(NOT ${variable} AND EXISTS ${folder}/${file})
      file(STRINGS ${folder}/${file} lines REGEX "${pattern}" LIMIT_COUNT 1)
      if(lines)
        set(${variable} ${folder})
        set(${variable} ${folder} PARENT_SCOPE)
      endif()
    endif()
  endforeach()
endfunction()

# Caches in `variable` a folder that holds FILE, in which a line MATCHES (which is how the version is checked).
# Unless the user has set the variable, it is the first that exists of:
#   1. TENSORLING_DEPS_DIR/NAME/SUBDIR, or the folder SYSTEM among the system's headers;
#   2. the CONDA, DEB or APT package, which is put in TENSORLING_DEPS_DIR/NAME;
#   3. the upstream archive at URL.
function(tensorling_obtain variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;FILE;MATCHES;SUBDIR;SYSTEM;CONDA;DEB;APT;URL" "")
  # For the source archive, which has each where step 1 finds it.
  set_property(GLOBAL APPEND PROPERTY TENSORLING_DEPENDENCIES ${variable})
  set_property(GLOBAL PROPERTY TENSORLING_PLACE_OF_${variable} ${arg_NAME}/${arg_SUBDIR})
  if(${variable} AND EXISTS ${${variable}}/${arg_FILE})
    return()
  endif()
  set(home ${TENSORLING_DEPS_DIR}/${arg_NAME})
  set(folders ${home}/${arg_SUBDIR} ${home}/include)
  if(arg_SYSTEM AND NOT CMAKE_CROSSCOMPILING)
    find_path(system_folder ${arg_FILE} PATH_SUFFIXES ${arg_SYSTEM} NO_CACHE)
    list(APPEND folders ${system_folder})
  endif()
  set(found "")
  tensorling_first_match(found ${arg_FILE} "${arg_MATCHES}" ${folders})

  if(NOT found AND NOT EXISTS ${home} AND NOT FETCHCONTENT_FULLY_DISCONNECTED)
    file(LOCK ${TENSORLING_DEPS_DIR} DIRECTORY GUARD FUNCTION)
    if(arg_CONDA)
      tensorling_from_conda(${arg_CONDA} ${home})
    elseif(arg_DEB)
      tensorling_from_deb(${arg_DEB} ${home})
    else()
      tensorling_from_apt(${arg_APT} ${home})
    endif()
    tensorling_first_match(found ${arg_FILE} "${arg_MATCHES}" ${folders})
  endif()

  if(NOT found)
    message(STATUS "Getting ${arg_URL} (or set ${variable} to a folder that holds ${arg_FILE})")
    # With no CMakeLists.txt in SOURCE_SUBDIR, the files are only unpacked.
    FetchContent_Declare(tensorling_${arg_NAME} URL ${arg_URL} DOWNLOAD_EXTRACT_TIMESTAMP ON SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(tensorling_${arg_NAME})
    set(found ${tensorling_${arg_NAME}_SOURCE_DIR}/${arg_SUBDIR})
  endif()
  get_filename_component(found ${found} ABSOLUTE)
  set(${variable} ${found} CACHE PATH "The folder that holds ${arg_FILE}" FORCE)
endfunction()
