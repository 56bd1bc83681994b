# Libraries and programs that reach devices through the public C++ API alone. Each has a private
# copy of src/support, by way of common/.

# surefoot_science_library(<name> SOURCES ... [USES ...]) makes libsurefoot-<name>.so, which is
# Surefoot::<name>, with its headers in include/. USES is private: public headers show none of it.
function(surefoot_science_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  set(target surefoot-${name})
  add_library(${target} SHARED ${arg_SOURCES})
  add_library(Surefoot::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR} CXX_VISIBILITY_PRESET default)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/science
                             PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PUBLIC Surefoot::surefoot PRIVATE ${arg_USES})
  # Only symbols that mention the library's own namespace are exported, and the lock on libhdf5.
  string(LENGTH ${name} length)
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: *8surefoot${length}${name}*; *hdf5_mutex*; local: *; };\n")
  target_link_options(${target} PRIVATE -Wl,--version-script=${exports})
  set_property(GLOBAL APPEND PROPERTY SUREFOOT_SCIENCE_LIBRARIES ${target})
endfunction()

# surefoot_science_program(<name> SOURCES ... USES ...) makes surefoot-<name>, which
# `surefoot <name>` runs.
function(surefoot_science_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  set(target surefoot-${name}-program)
  add_executable(${target} ${arg_SOURCES})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME surefoot-${name})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/science)
  target_link_libraries(${target} PRIVATE ${arg_USES})
  set_property(GLOBAL APPEND PROPERTY SUREFOOT_SCIENCE_PROGRAMS ${target})
endfunction()

find_package(PkgConfig QUIET)
include(common/static/Archives.cmake)

# A part whose own dependencies are missing says so, and is left out.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()

include(common/python/Extension.cmake)
