# Finds what the runtime is built from, and names in one message all that is missing.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_|aarch)64$")
  message(FATAL_ERROR "Surefoot supports Linux on x86-64 and 64-bit Arm, not ${CMAKE_SYSTEM_NAME} "
                      "on ${CMAKE_SYSTEM_PROCESSOR}")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "Surefoot needs GCC 12 or later, not ${CMAKE_CXX_COMPILER_VERSION}")
endif()

set(SUREFOOT_LLVM_ROOT /usr/lib/llvm-19 CACHE PATH
    "Where LLVM and Clang 19 are installed, with their static libraries")
set(SUREFOOT_LLVM_INCLUDE ${SUREFOOT_LLVM_ROOT}/include)
find_program(SUREFOOT_CLANG NAMES clang-19 clang PATHS ${SUREFOOT_LLVM_ROOT}/bin NO_DEFAULT_PATH
             NO_CACHE)

function(surefoot_check_dependencies)
  # Records that <what>, from the Debian package <package>, is missing unless <path> exists.
  macro(surefoot_need path what package)
    if(NOT EXISTS "${path}")
      string(APPEND missing "\n   ${what}")
      string(APPEND packages " ${package}")
    endif()
  endmacro()
  macro(surefoot_need_header header what package)
    string(MAKE_C_IDENTIFIER SUREFOOT_HAS_${header} found)
    find_file(${found} ${header} HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} NO_CACHE)
    surefoot_need("${${found}}" "${what}" ${package})
  endmacro()
  set(missing "")
  set(packages "")

  set(llvm_config ${SUREFOOT_LLVM_INCLUDE}/llvm/Config/llvm-config.h)
  if(EXISTS ${llvm_config})
    file(STRINGS ${llvm_config} major REGEX "define LLVM_VERSION_MAJOR")
    string(REGEX MATCH "[0-9]+" major "${major}")
    if(NOT major EQUAL 19)
      message(FATAL_ERROR "Surefoot needs LLVM 19, but SUREFOOT_LLVM_ROOT (${SUREFOOT_LLVM_ROOT}) "
                          "holds LLVM ${major}")
    endif()
  endif()
  surefoot_need(${SUREFOOT_LLVM_ROOT}/lib/libLLVMCore.a "LLVM 19's static libraries" llvm-19-dev)
  surefoot_need(${SUREFOOT_LLVM_ROOT}/lib/libclangSema.a "Clang 19's static libraries"
                libclang-19-dev)
  surefoot_need(${SUREFOOT_CLANG} "the clang program of LLVM 19" clang-19)
  set(elsewhere "")
  if(missing)
    set(elsewhere "\nIf LLVM 19 is not in ${SUREFOOT_LLVM_ROOT}, pass -DSUREFOOT_LLVM_ROOT=<folder>.")
  endif()

  find_library(SUREFOOT_SLEEF sleef)
  find_library(SUREFOOT_ZLIB libz.a)
  find_library(SUREFOOT_ZSTD libzstd.a)
  surefoot_need(${SUREFOOT_SLEEF} SLEEF libsleef-dev)
  surefoot_need(${SUREFOOT_ZLIB} "zlib's static library" zlib1g-dev)
  surefoot_need(${SUREFOOT_ZSTD} "Zstandard's static library" libzstd-dev)
  surefoot_need_header(CL/cl_icd.h "Khronos's OpenCL headers" opencl-c-headers)
  surefoot_need_header(CLI/CLI.hpp CLI11 libcli11-dev)
  surefoot_need_header(fmt/format-inl.h "{fmt}" libfmt-dev)
  surefoot_need_header(nlohmann/json.hpp nlohmann/json nlohmann-json3-dev)
  surefoot_need_header(toml++/toml.h toml++ libtomlplusplus-dev)
  surefoot_need_header(xxhash.h xxHash libxxhash-dev)

  if(missing)
    message(FATAL_ERROR "Surefoot cannot be built from source without:${missing}\n"
            "On Debian or Ubuntu:\n   sudo apt install${packages}${elsewhere}\n"
            "Its wheel, .deb and archive need none of these.")
  endif()
endfunction()

surefoot_check_dependencies()
