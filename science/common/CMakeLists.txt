# What the science libraries and their programs share. Include it as "common/x.hpp".
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(surefoot_science_common STATIC ${sources})
target_include_directories(surefoot_science_common PUBLIC ${PROJECT_SOURCE_DIR}/science
                           ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(surefoot_science_common PUBLIC Surefoot::surefoot surefoot_support)
# That header must precede the public ones, whose Error would make its own ambiguous.
target_compile_options(surefoot_science_common PRIVATE "SHELL:-include support/error.hpp")
# Its time goes to compiling CLI11, and it runs for microseconds.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

find_package(PNG QUIET)
if(PNG_FOUND)
  target_link_libraries(surefoot_science_common PRIVATE PNG::PNG)
else()
  set_source_files_properties(picture.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

if(PkgConfig_FOUND)
  pkg_search_module(HDF5_C QUIET IMPORTED_TARGET GLOBAL hdf5-serial>=1.10.7 hdf5>=1.10.7)
endif()

if(HDF5_C_FOUND)
  add_library(surefoot_science_hdf5 STATIC hdf5/hdf5.cpp)
  target_link_libraries(surefoot_science_hdf5 PUBLIC surefoot_science_common PkgConfig::HDF5_C)
endif()
