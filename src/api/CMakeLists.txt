# libsurefoot.so, whose headers are include/surefoot, and the program that embeds kernels.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(surefoot_api OBJECT ${sources})
target_include_directories(surefoot_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(surefoot_api PUBLIC surefoot_runtime_core)

set(philox ${PROJECT_SOURCE_DIR}/include/surefoot/philox.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${philox})
file(READ ${philox} philox_text)
file(CONFIGURE OUTPUT philox_text.inc @ONLY CONTENT "R\"philox(@philox_text@)philox\"\n")
target_include_directories(surefoot_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# It is never unloaded, because its threads outlive any dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(surefoot-library SHARED)
add_library(Surefoot::surefoot ALIAS surefoot-library)
set_target_properties(surefoot-library PROPERTIES OUTPUT_NAME surefoot EXPORT_NAME surefoot
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
target_include_directories(surefoot-library INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(surefoot-library INTERFACE cxx_std_20)
target_link_libraries(surefoot-library PRIVATE surefoot_api)
target_link_options(surefoot-library PRIVATE -Wl,--version-script=${exports} -Wl,-z,nodelete
                    -Wl,-z,defs)

add_executable(surefoot-embed embed/main.cpp)
add_executable(Surefoot::embed ALIAS surefoot-embed)
set_target_properties(surefoot-embed PROPERTIES EXPORT_NAME embed)
target_link_libraries(surefoot-embed PRIVATE surefoot_api)
surefoot_private_runtime(surefoot-embed)

if(NOT SUREFOOT_WITHOUT_WORKERS)
  add_dependencies(surefoot-library surefoot-cpu surefoot-driver)
  add_dependencies(surefoot-embed surefoot-cpu)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/SurefootEmbed.cmake)
