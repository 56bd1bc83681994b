# Most of a build's time goes to the headers that each file includes. So the sources that a target
# has in one folder are compiled as one unit, and their private names must differ.

set(SUREFOOT_APART "" CACHE STRING
    "Folders, such as src/icd, to compile file by file: quicker while you edit them")

function(surefoot_merge_sources target)
  get_target_property(base ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base} NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_generated)
    if(NOT is_generated AND NOT folder IN_LIST SUREFOOT_APART)
      # The parts of these layers are too small to be worth a unit each.
      string(REGEX REPLACE "^(src/(devices|platform))/.*" "\\1" unit ${folder})
      string(MAKE_C_IDENTIFIER ${unit} unit)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${unit})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# Sets <result> to the targets in and under <directory> that compile something.
function(surefoot_compiled_targets result directory)
  set(found "")
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "UTILITY|INTERFACE")
      list(APPEND found ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    surefoot_compiled_targets(below ${child})
    list(APPEND found ${below})
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

surefoot_compiled_targets(targets ${PROJECT_SOURCE_DIR})
foreach(target IN LISTS targets)
  surefoot_merge_sources(${target})
endforeach()
