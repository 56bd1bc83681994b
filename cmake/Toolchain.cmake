# Compiler and linker settings, and the helpers that every layer's CMakeLists.txt uses.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The build tree has the shape of an install, so programs find each other the same way in both.
set(surefoot_output ${PROJECT_BINARY_DIR})
get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(is_multi_config)
  string(APPEND surefoot_output /$<CONFIG>)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${surefoot_output}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${surefoot_output}/lib)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT is_multi_config)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
  endif()
else()
  include(${CMAKE_CURRENT_LIST_DIR}/Subproject.cmake)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)

find_program(SUREFOOT_CCACHE ccache)
if(SUREFOOT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT SUREFOOT_QUICK)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${SUREFOOT_CCACHE})
endif()

find_program(SUREFOOT_LLD ld.lld HINTS /usr/lib/llvm-19/bin)
if(SUREFOOT_LLD)
  cmake_path(GET SUREFOOT_LLD PARENT_PATH lld_directory)
  add_link_options(-B${lld_directory} -fuse-ld=lld)
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections
                    -fdata-sections $<$<BOOL:${SUREFOOT_WERROR}>:-Werror>)
# No object names the checkout, so ccache serves every copy of it.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# GCC 12 reports overlaps that do not exist inside std::string's operator+.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(surefoot_processor arm64)
  # The host's arithmetic is that of x86-64, and of OpenCL's `char`. GCC would also note each
  # function whose convention it mended in version 10.
  add_compile_options(-fsigned-char -ffp-contract=off -Wno-psabi)
else()
  set(surefoot_processor x86)
endif()
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS
                        CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)
add_link_options(-Wl,--gc-sections -Wl,--as-needed -Wl,--build-id)

# Code that shares containers with LLVM's own libraries cannot be instrumented unless they are.
set(SUREFOOT_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")
if(SUREFOOT_SANITIZE)
  set(instrumented "$<NOT:$<IN_LIST:$<TARGET_PROPERTY:NAME>,surefoot_compiler$<SEMICOLON>surefoot_builtins$<SEMICOLON>surefoot_spirv_translator>>")
  foreach(flag -fsanitize=${SUREFOOT_SANITIZE} -fno-sanitize-recover=all -O0 -g1)
    add_compile_options("$<${instrumented}:${flag}>")
  endforeach()
  add_link_options(-fsanitize=${SUREFOOT_SANITIZE})
endif()

find_package(Threads REQUIRED)

# surefoot_layer(<name> SOURCES ... [USES ...]) makes the static library surefoot_<name>.
function(surefoot_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(surefoot_${name} STATIC ${arg_SOURCES})
  target_include_directories(surefoot_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(surefoot_${name} PUBLIC ${arg_USES})
endfunction()

# Gives <target> a hidden copy of the C++ runtime. It shares a process with foreign code, a driver
# or the user's program, which may need another version.
function(surefoot_private_runtime target)
  if(NOT SUREFOOT_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
  endif()
endfunction()
