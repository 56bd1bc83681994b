# The preset "quick", for editing: Clang without optimisation, and precompiled headers. A release
# build does without those, since ccache cannot share what is compiled against them.

set(standard_headers algorithm array atomic chrono cmath condition_variable cstring deque filesystem
                     functional map memory mutex numeric optional random set span string thread
                     unordered_map variant vector fmt/core.h)
set(llvm_headers Analysis/ValueTracking.h Analysis/VectorUtils.h IR/Dominators.h IR/IRBuilder.h
                 IR/IntrinsicInst.h IR/Module.h IR/PatternMatch.h Transforms/Utils/Cloning.h
                 Transforms/Utils/Local.h)
list(TRANSFORM llvm_headers PREPEND llvm/)

function(surefoot_precompile target)
  list(TRANSFORM ARGN REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${ARGN})
endfunction()

find_package(GTest REQUIRED)
surefoot_compiled_targets(targets ${PROJECT_SOURCE_DIR})

set(nothing ${PROJECT_BINARY_DIR}/nothing.cpp)
file(CONFIGURE OUTPUT ${nothing} CONTENT "")
add_library(surefoot_standard_headers OBJECT ${nothing})
add_library(surefoot_test_headers OBJECT ${nothing})
surefoot_precompile(surefoot_standard_headers ${standard_headers})
surefoot_precompile(surefoot_test_headers ${standard_headers} gtest/gtest.h)
target_link_libraries(surefoot_test_headers PRIVATE GTest::gtest)

foreach(target IN LISTS targets)
  if(target STREQUAL "surefoot_compiler")
    surefoot_precompile(${target} ${standard_headers} ${llvm_headers})
  elseif(target MATCHES "_test$")
    target_precompile_headers(${target} REUSE_FROM surefoot_test_headers)
  else()
    target_precompile_headers(${target} REUSE_FROM surefoot_standard_headers)
  endif()
endforeach()

# These come last, and undo each target's own: a precompiled header suits only one set of options.
foreach(target IN LISTS targets ITEMS surefoot_standard_headers surefoot_test_headers)
  target_compile_options(${target} PRIVATE "SHELL:-O0 -fPIC -fmath-errno")
  # Clang warns of what GCC 12's own headers use.
  target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
endforeach()
