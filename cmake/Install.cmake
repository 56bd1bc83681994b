# What users get. The parts find each other by their places in bin/ and lib/, so those names are
# fixed, and the whole may be moved. The components:
#
#   Runtime      the command, the workers and the ICD: all that the wheel has
#   Library      libsurefoot.so.N
#   Development  headers, surefoot-embed, CMake and pkg-config files, and the manuals
#   Science      the science libraries and programs that were built, with their own such files
#   Python       what the science wheel has. It is installed only when it is named

option(SUREFOOT_INSTALL_DEVELOPMENT "Install headers, CMake and pkg-config files, and manuals"
       ${PROJECT_IS_TOP_LEVEL})

set(runtime surefoot surefoot-driver surefoot-cpu surefoot-icd)
get_property(science_libraries GLOBAL PROPERTY SUREFOOT_SCIENCE_LIBRARIES)
get_property(science_programs GLOBAL PROPERTY SUREFOOT_SCIENCE_PROGRAMS)
set(science ${science_libraries} ${science_programs})

add_custom_target(surefoot_runtime DEPENDS ${runtime})
add_custom_target(surefoot_product DEPENDS ${runtime} surefoot-library surefoot-embed)
add_custom_target(surefoot_installed DEPENDS ${science})  # All that `cmake --install` needs.
add_dependencies(surefoot_installed surefoot_product)

# One search path serves the build tree and the install. CMake would otherwise pad the build tree's
# with empty entries, and the loader takes each of those for the working directory.
set_target_properties(${runtime} surefoot-library surefoot-embed ${science} PROPERTIES
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "" INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET surefoot-cpu PROPERTY INSTALL_RPATH $ORIGIN/../lib/surefoot)
set_property(TARGET ${science_libraries} PROPERTY INSTALL_RPATH $ORIGIN)
set_property(TARGET ${science_programs} PROPERTY INSTALL_RPATH $ORIGIN/../lib)

install(TARGETS ${runtime} RUNTIME DESTINATION bin COMPONENT Runtime
        LIBRARY DESTINATION lib COMPONENT Runtime)
# SLEEF exists only as a shared library, so an install carries its own copy.
file(REAL_PATH ${SUREFOOT_SLEEF} sleef_file)
install(FILES ${sleef_file} DESTINATION lib/surefoot RENAME libsleef.so.3 COMPONENT Runtime)

install(TARGETS surefoot-library EXPORT SurefootTargets INCLUDES DESTINATION include
        LIBRARY DESTINATION lib COMPONENT Library NAMELINK_COMPONENT Development)
if(science_libraries)
  install(TARGETS ${science_libraries} EXPORT SurefootScienceTargets INCLUDES DESTINATION include
          LIBRARY DESTINATION lib COMPONENT Science)
endif()
install(TARGETS ${science_programs} RUNTIME DESTINATION bin COMPONENT Science)

include(${CMAKE_CURRENT_LIST_DIR}/Licences.cmake)
if(SUREFOOT_INSTALL_DEVELOPMENT)
  include(${CMAKE_CURRENT_LIST_DIR}/Development.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/Manuals.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(${CMAKE_CURRENT_LIST_DIR}/Packages.cmake)
endif()
