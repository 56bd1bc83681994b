# surefoot_embed_kernels(<target> FILES <file.cl>... [NAMESPACE <name>]
#                        [INCLUDE_DIRECTORIES <directory>...]
#                        [DEFINES <name[=value]>...] [PRECISION float32|float64] [NO_CHECK])
#
# Compiles each file, with what it includes, into <target>. For kernels/blur.cl the target can then
# #include "blur.cl.hpp", which declares `const surefoot::Source kernels::blur`.
#
# Each file is also built on the CPU engine, so a mistake in it fails the build. DEFINES and
# PRECISION serve that check alone. NO_CHECK is for fragments that do not build by themselves.
function(surefoot_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_CHECK" "NAMESPACE;PRECISION"
                        "FILES;INCLUDE_DIRECTORIES;DEFINES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES)
    message(FATAL_ERROR "Expected surefoot_embed_kernels(${target} FILES <file.cl>... [options])")
  endif()
  if(NOT arg_NAMESPACE)
    set(arg_NAMESPACE kernels)
  endif()

  set(options)
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory)
    cmake_path(RELATIVE_PATH directory)
    list(APPEND options --include ${directory})
  endforeach()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND options --define ${define})
  endforeach()
  if(arg_PRECISION)
    list(APPEND options --precision ${arg_PRECISION})
  endif()
  if(arg_NO_CHECK OR SUREFOOT_WITHOUT_WORKERS)
    list(APPEND options --check no)
  endif()

  string(MAKE_C_IDENTIFIER ${target} owner)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels)
  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH file OUTPUT_VARIABLE absolute)
    # Relative, so that build logs do not name the machine that built the program.
    cmake_path(RELATIVE_PATH absolute OUTPUT_VARIABLE relative)
    cmake_path(GET file FILENAME name)
    cmake_path(GET file STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER ${stem} symbol)
    set(output ${folder}/${name}.cpp)
    get_target_property(sources ${target} SOURCES)
    if(output IN_LIST sources)
      message(FATAL_ERROR "${target} embeds two files that are named ${name}")
    endif()
    file(CONFIGURE OUTPUT ${folder}/${name}.hpp @ONLY CONTENT [[
#pragma once

#include <surefoot/source.hpp>

namespace @arg_NAMESPACE@ {
// Another library in the program may embed a file of the same name.
inline namespace of_@owner@ {
extern __attribute__((visibility("hidden"))) const ::surefoot::Source @symbol@;
}
}
]])
    add_custom_command(
      OUTPUT ${output}
      COMMAND Surefoot::embed --file ${relative} --output ${output}
              --symbol ${arg_NAMESPACE}::${symbol} ${options}
      DEPENDS ${absolute} Surefoot::embed
      DEPFILE ${output}.d
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      COMMENT "Embedding ${relative}"
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endforeach()
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
