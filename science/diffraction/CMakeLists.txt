find_package(TIFF 4.5 QUIET)
find_package(ZLIB QUIET)
find_package(BZip2 QUIET)
find_package(PNG QUIET)
find_package(nlohmann_json QUIET)
if(PkgConfig_FOUND)
  pkg_search_module(DIFFRACTION_HDF5 QUIET IMPORTED_TARGET hdf5-serial>=1.10.7 hdf5>=1.10.7)
  pkg_check_modules(DIFFRACTION_CODECS QUIET IMPORTED_TARGET libmd liblz4 libzstd)
endif()
foreach(dependency TIFF ZLIB BZIP2 PNG nlohmann_json DIFFRACTION_HDF5 DIFFRACTION_CODECS)
  if(NOT ${dependency}_FOUND)
    message(STATUS "${dependency} was not found, so Surefoot::diffraction is left out")
    return()
  endif()
endforeach()

# The shared libtiff would load JBIG-KIT, which is under the GPL.
surefoot_archives(tiff libtiff-4 ONLY tiff)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/formats/*.cpp)
surefoot_science_library(diffraction SOURCES ${sources}
  USES surefoot_science_hdf5 ${tiff} ZLIB::ZLIB BZip2::BZip2 nlohmann_json::nlohmann_json
       PkgConfig::DIFFRACTION_HDF5 PkgConfig::DIFFRACTION_CODECS Threads::Threads
       surefoot_science_streams)
target_include_directories(surefoot-diffraction SYSTEM PRIVATE ${TIFF_INCLUDE_DIRS})
surefoot_embed_kernels(surefoot-diffraction FILES kernels/integrate.cl
  NAMESPACE surefoot::diffraction::kernels
  DEFINES PIXEL=int MARK=INT_MAX LANES=32 HAS_PAIRS=1 HAS_DARK=1 IS_POISSON=0 CORRELATES=1
          READS_AHEAD=1 TEAM=64)
# Lets square roots be instructions. No result changes.
target_compile_options(surefoot-diffraction PRIVATE -fno-math-errno)
# Its time goes to compiling the JSON parser, and it runs for microseconds.
set_source_files_properties(src/detector_config.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
surefoot_science_program(integrate SOURCES ${sources}
  USES Surefoot::diffraction surefoot_science_common)
