find_package(PNG QUIET)
if(NOT PNG_FOUND)
  message(STATUS "libpng was not found, so science/photon is left out")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
surefoot_science_library(photon SOURCES ${sources} USES surefoot_science_common)
surefoot_embed_kernels(surefoot-photon FILES kernels/transport.cl NAMESPACE surefoot::photon::kernels
  DEFINES PLANES=2 SOLIDS=2 SHAPES=15 SOLIDS_CROSS=1 MESHES_HAVE_PARTS=1 IS_PENCIL=0
          HAS_DEPTH_PROFILE=1 HAS_JOINT_TALLIES=1 GRID=1 LOCAL_COUNTERS=1 WIDE_COUNTERS=1)
# Its time goes to compiling toml++.
set_source_files_properties(src/toml_tree.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fvisibility=hidden")

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
surefoot_science_program(photon SOURCES ${sources} USES Surefoot::photon surefoot_science_common)
