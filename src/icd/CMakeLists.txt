file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/inventory_offers\\.cpp$")
add_library(surefoot_icd_objects OBJECT ${sources})
target_link_libraries(surefoot_icd_objects PUBLIC surefoot_runtime_core)

# surefoot_icd_library(<name> SOURCES ... [USES ...]) makes lib<name>.so, an ICD that shows the
# devices of the `find_offers` that SOURCES define. It is never unloaded, because its threads and
# its handles outlive any dlclose.
function(surefoot_icd_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  add_library(${name} MODULE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE surefoot_icd_objects ${arg_USES})
  surefoot_private_runtime(${name})
  target_link_options(${name} PRIVATE -Wl,--version-script=${exports} -Wl,-Bsymbolic
                      -Wl,-z,nodelete -Wl,-z,defs)
  set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS ${exports})
endfunction()

surefoot_icd_library(surefoot-icd SOURCES inventory_offers.cpp USES surefoot_devices)
