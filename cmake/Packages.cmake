# The .deb files. Science is a package of its own, because its libraries tie it to one release of a
# distribution.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_NAME surefoot)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/dist)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
set(CPACK_PACKAGE_CONTACT "The Surefoot project")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianConventions.cmake)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

foreach(component RUNTIME LIBRARY DEVELOPMENT)
  set(CPACK_COMPONENT_${component}_GROUP core)
endforeach()
set(CPACK_DEBIAN_CORE_PACKAGE_NAME surefoot)
set(CPACK_DEBIAN_CORE_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_CORE_PACKAGE_SUGGESTS ocl-icd-libopencl1)
set(CPACK_DEBIAN_CORE_DESCRIPTION [[
OpenCL that gives the right answer whatever the drivers do
Surefoot tests each OpenCL driver in a process of its own, runs a program on
the best device that works, and carries the job over to the next device if one
fails. Its own CPU engine needs no driver.

This package has the surefoot command and the C++ library with its headers. It
registers no driver: programs are protected only when they ask for it.]])

set(CPACK_COMPONENT_SCIENCE_GROUP science)
set(CPACK_DEBIAN_SCIENCE_PACKAGE_NAME surefoot-science)
set(CPACK_DEBIAN_SCIENCE_PACKAGE_SECTION science)
set(CPACK_DEBIAN_SCIENCE_PACKAGE_DEPENDS "surefoot (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_SCIENCE_PACKAGE_SUGGESTS openmpi-bin)
set(CPACK_DEBIAN_SCIENCE_DESCRIPTION [[
Scientific libraries and programs that are built on Surefoot
Tensors, small-angle scattering, the integration of diffraction images, and
light in tissue, on any device that Surefoot can use.]])
# Where dpkg-shlibdeps finds libsurefoot.so, which is in the other package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)

set(CPACK_COMPONENTS_ALL Runtime Library Development)
if(science)
  list(APPEND CPACK_COMPONENTS_ALL Science)
endif()

include(CPack)
