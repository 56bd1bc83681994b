find_package(GTest REQUIRED)
include(GoogleTest)

# Each suite's name, folder and sources, from which `./dev test PATTERN` chooses what to build.
set(suite_list ${PROJECT_BINARY_DIR}/tests/suites.txt)
file(WRITE ${suite_list} "")

# surefoot_test(<name> SOURCES ... [USES ...] [NEEDS ...]) makes the GoogleTest program <name>_test.
# NEEDS names the targets that it starts or loads. Tests are not optimised, which halves their
# build time.
function(surefoot_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;NEEDS")
  add_executable(${name}_test ${arg_SOURCES})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests
                             ${PROJECT_SOURCE_DIR}/science)
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(arg_NEEDS)
    add_dependencies(${name}_test ${arg_NEEDS})
  endif()
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 300 LABELS ${name}
               ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/tests/cache)
  file(APPEND ${suite_list} "${name};${CMAKE_CURRENT_SOURCE_DIR};${arg_SOURCES}\n")
endfunction()

# surefoot_test_snippets(<name> <page>) adds to the suite <name> a test for each C++ block of a page.
find_program(SUREFOOT_PYTHON python3 REQUIRED)
function(surefoot_test_snippets name page)
  set(script ${PROJECT_SOURCE_DIR}/tests/fixtures/snippets.py)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}_snippets.cpp)
  add_custom_command(OUTPUT ${output} DEPENDS ${script} ${PROJECT_SOURCE_DIR}/${page}
    COMMAND ${SUREFOOT_PYTHON} ${script} ${PROJECT_SOURCE_DIR}/${page} ${output} VERBATIM)
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-unused)
  target_sources(${name}_test PRIVATE ${output})
endfunction()

surefoot_llvm_archives(code_generators x86codegen aarch64codegen)
add_library(surefoot_all_targets OBJECT fixtures/all_targets.cpp)
target_include_directories(surefoot_all_targets SYSTEM PRIVATE ${SUREFOOT_LLVM_INCLUDE})
target_link_libraries(surefoot_all_targets INTERFACE ${code_generators} ${SUREFOOT_ZLIB}
                      ${SUREFOOT_ZSTD})

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt */*/*/CMakeLists.txt
     ${PROJECT_SOURCE_DIR}/science/*/tests/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH directory)
  cmake_path(RELATIVE_PATH directory BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE place)
  add_subdirectory(${directory} ${PROJECT_BINARY_DIR}/${place})
endforeach()
