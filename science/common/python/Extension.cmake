# The Python package, which is laid out in <build>/python as in the two wheels together.
#
# A part has its bindings in NAME/python/*.cpp and its package in NAME/python/NAME/. All bindings
# make one extension module, which holds the libraries' objects, the runtime and all that they use.

set(binders ${PROJECT_BINARY_DIR}/binders)  # Where ./dev installs nanobind.
if(NOT SKBUILD AND EXISTS ${binders}/bin/python)
  set(Python_EXECUTABLE ${binders}/bin/python)
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  find_package(nanobind 3.1 CONFIG QUIET HINTS ${Python_SITELIB}/nanobind/cmake)
endif()
set(parts diffraction photon scattering tensor)
list(TRANSFORM parts PREPEND surefoot- OUTPUT_VARIABLE libraries)
foreach(needed nanobind_add_module ${libraries})
  if(NOT COMMAND ${needed} AND NOT TARGET ${needed})
    if(SKBUILD)
      message(FATAL_ERROR "The wheel needs ${needed}, which was left out. docs/install.md lists "
                          "the libraries that science/ is built from")
    endif()
    message(STATUS "There is no ${needed}, so science's Python package is left out")
    return()
  endif()
endforeach()

set(here ${CMAKE_CURRENT_LIST_DIR})
set(package ${PROJECT_BINARY_DIR}/python/surefoot)

surefoot_archives(archives hdf5-serial|hdf5 libtiff-4 libpng expat libmd liblz4 libzstd zlib
                  ALSO bz2 sz aec)
function(surefoot_link_all_of_science target)
  foreach(library IN LISTS libraries)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${library}>)
    target_include_directories(${target} PRIVATE
                               $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/science)
  # By their files, since the targets would bring the shared libraries along.
  add_dependencies(${target} surefoot_science_hdf5 surefoot_science_common)
  target_link_libraries(${target} PRIVATE surefoot_api $<TARGET_FILE:surefoot_science_hdf5>
                        $<TARGET_FILE:surefoot_science_common> surefoot_support ${archives})
  surefoot_private_runtime(${target})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}/_science
                        RUNTIME_OUTPUT_DIRECTORY ${package}/_science SKIP_BUILD_RPATH ON)
  install(TARGETS ${target} DESTINATION _science COMPONENT Python EXCLUDE_FROM_ALL)
endfunction()

# Its own domain keeps it from sharing nanobind's state with modules of another C++ runtime.
file(GLOB bindings CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/science/*/python/*.cpp)
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN surefoot ${bindings})
surefoot_link_all_of_science(_native)
foreach(variant nanobind-static nanobind-static-abi3)
  if(TARGET ${variant})
    # As one unit it compiles in a third of the time.
    set_target_properties(${variant} PROPERTIES SOURCES ${NB_DIR}/src/nb_combined.cpp)
  endif()
endforeach()
target_link_libraries(_native PRIVATE surefoot_science_streams)
target_link_options(_native PRIVATE -Wl,--wrap=PyEval_RestoreThread,--wrap=PyGILState_Ensure)
# It is never unloaded, because its threads outlive the interpreter.
file(CONFIGURE OUTPUT native.map CONTENT "{ global: PyInit__native; local: *; };\n")
target_link_options(_native PRIVATE -Wl,--version-script=${CMAKE_CURRENT_BINARY_DIR}/native.map
                    -Wl,-z,nodelete)

add_executable(surefoot-hdf5-reader ${here}/hdf5_reader/main.cpp)
surefoot_link_all_of_science(surefoot-hdf5-reader)

set(stubs ${package}/_science/_native)
add_custom_command(OUTPUT ${stubs}/__init__.pyi DEPENDS _native
  COMMAND ${Python_EXECUTABLE} -B ${NB_DIR}/stubgen.py -q -r -i ${PROJECT_BINARY_DIR}/python
          -m surefoot._science._native -O ${package}/_science
  COMMENT "Writing the extension's type stubs" VERBATIM)
add_custom_target(surefoot_python ALL DEPENDS ${stubs}/__init__.pyi surefoot-hdf5-reader)
install(DIRECTORY ${stubs} DESTINATION _science COMPONENT Python EXCLUDE_FROM_ALL)

# Links let the sources be edited and run with no build in between.
function(surefoot_link_python folder destination)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.py ${folder}/py.typed)
  file(GLOB stale ${package}/${destination}/*.py)
  file(REMOVE ${package}/${destination}/py.typed ${stale})
  file(MAKE_DIRECTORY ${package}/${destination})
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${destination}/${name} SYMBOLIC)
  endforeach()
  if(NOT destination STREQUAL ".")
    install(FILES ${sources} DESTINATION ${destination} COMPONENT Python EXCLUDE_FROM_ALL)
  endif()
endfunction()

surefoot_link_python(${PROJECT_SOURCE_DIR}/python/surefoot .)
surefoot_link_python(${here}/_science _science)
foreach(part IN LISTS parts)
  if(EXISTS ${PROJECT_SOURCE_DIR}/science/${part}/python/${part})
    surefoot_link_python(${PROJECT_SOURCE_DIR}/science/${part}/python/${part} ${part})
  endif()
endforeach()
if(NOT SKBUILD)
  file(CREATE_LINK ${surefoot_output}/bin ${package}/bin SYMBOLIC)
  file(CREATE_LINK ${surefoot_output}/lib ${package}/lib SYMBOLIC)
  add_dependencies(surefoot_python surefoot_runtime)
endif()
