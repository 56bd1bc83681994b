# surefoot_archives(<result> <module>... [ALSO <library>...] [ONLY <library>]) lists the static
# libraries of these pkg-config modules and of all that they need, but for JBIG-KIT. `a|b` is the
# first that exists. The shared library stands in where a system has no archive, and for all but
# the one that ONLY names.
function(surefoot_archives result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ONLY ALSO)
  set(names "")
  set(folders "")
  foreach(module IN LISTS arg_UNPARSED_ARGUMENTS)
    string(MAKE_C_IDENTIFIER ARCHIVE_${module} prefix)
    string(REPLACE "|" ";" choices ${module})
    pkg_search_module(${prefix} REQUIRED QUIET ${choices})
    list(APPEND names ${${prefix}_STATIC_LIBRARIES})
    list(APPEND folders ${${prefix}_STATIC_LIBRARY_DIRS})
  endforeach()
  list(REMOVE_ITEM names jbig m dl pthread stdc++)
  set(files "")
  foreach(name IN LISTS names arg_ALSO)
    unset(file)
    set(archive lib${name}.a)
    if(arg_ONLY AND NOT name STREQUAL arg_ONLY)
      set(archive "")
    endif()
    find_library(file NAMES ${archive} ${name} HINTS ${folders} NO_CACHE)
    if(file)
      list(APPEND files ${file})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES files)
  set(${result} -Wl,--start-group ${files} -Wl,--end-group PARENT_SCOPE)
endfunction()

# A shared object that holds such archives links this too.
add_library(surefoot_science_streams STATIC ${CMAKE_CURRENT_LIST_DIR}/streams.cpp)
target_link_options(surefoot_science_streams INTERFACE
                    -Wl,--wrap=stdin,--wrap=stdout,--wrap=stderr,-u,__wrap_stderr)
