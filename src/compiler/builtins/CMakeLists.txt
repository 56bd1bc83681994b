# The built-in functions of OpenCL C. Whoever links this library links LLVM too.

file(GLOB library_parts CONFIGURE_DEPENDS library/*.h)
set(library_source ${CMAKE_CURRENT_SOURCE_DIR}/library/library.clcpp)
# Work-items that share a vector take both sides of a branch, so only RARELY should leave one.
set(prefer_selects -mllvm -two-entry-phi-node-folding-threshold=500
                   -mllvm -phi-node-folding-threshold=500)
foreach(fma 0 1)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/library_fma${fma}.bc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${SUREFOOT_CLANG} --target=spir64-unknown-unknown -cl-std=clc++2021 -cl-no-stdinc
            -cl-fp32-correctly-rounded-divide-sqrt -ffp-contract=off -fno-builtin
            -fno-strict-aliasing -Xclang -no-enable-noundef-analysis
            -O2 -fno-vectorize -fno-slp-vectorize -Wall -Wextra -Werror -DSUREFOOT_FMA=${fma}
            ${prefer_selects} -emit-llvm -c ${library_source} -o ${output}
    DEPENDS ${library_source} ${library_parts}
    COMMENT "Compiling the built-in functions (FMA ${fma})"
    VERBATIM)
  list(APPEND bitcode ${output})
endforeach()
set_source_files_properties(bitcode.cpp PROPERTIES OBJECT_DEPENDS "${bitcode}"
  COMPILE_DEFINITIONS SUREFOOT_BITCODE_DIR="${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(builtins SOURCES ${sources} USES surefoot_support ${SUREFOOT_SLEEF} m)
target_include_directories(surefoot_builtins SYSTEM PUBLIC ${SUREFOOT_LLVM_INCLUDE})
