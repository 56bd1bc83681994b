find_package(Eigen3 3.3 QUIET NO_MODULE)
find_package(EXPAT 2.4 QUIET)
find_package(PNG QUIET)
if(NOT Eigen3_FOUND OR NOT EXPAT_FOUND OR NOT PNG_FOUND OR NOT TARGET surefoot_science_hdf5)
  message(STATUS "Eigen, Expat, libpng or libhdf5 is missing, so science/scattering is left out")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/fitting/*.cpp src/formats/*.cpp src/smearing/*.cpp)
surefoot_science_library(scattering SOURCES ${sources}
  USES surefoot_science_hdf5 Eigen3::Eigen EXPAT::EXPAT)
target_include_directories(surefoot-scattering PRIVATE src)
set_source_files_properties(src/fitting/eigenpairs.cpp PROPERTIES COMPILE_OPTIONS "-O1;-DEIGEN_MPL2_ONLY")

# These build only together, and with a model's table. The tests build them with every model.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl)
file(GLOB models CONFIGURE_DEPENDS models/*.cl)
surefoot_embed_kernels(surefoot-scattering FILES ${kernels} NAMESPACE surefoot::scattering::kernels NO_CHECK)
surefoot_embed_kernels(surefoot-scattering FILES ${models} NAMESPACE surefoot::scattering::models NO_CHECK)

# Every file in models/ is a built-in model.
set(includes "")
set(entries "")
foreach(model IN LISTS models)
  cmake_path(GET model STEM name)
  string(APPEND includes "#include \"${name}.cl.hpp\"\n")
  string(APPEND entries "    {\"${name}\", &models::${name}},\n")
endforeach()
list(LENGTH models count)
file(CONFIGURE OUTPUT generated/built_in_models.hpp @ONLY CONTENT [[
#pragma once

#include <array>
#include <string_view>
#include <utility>

@includes@
namespace surefoot::scattering {
inline constexpr std::array<std::pair<std::string_view, const Source*>, @count@> built_in_sources{{
@entries@}};
}
]])
target_include_directories(surefoot-scattering PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
surefoot_science_program(sas SOURCES ${sources} USES Surefoot::scattering surefoot_science_common)
set_source_files_properties(cli/json.cpp PROPERTIES COMPILE_OPTIONS -O0)
