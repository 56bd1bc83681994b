# The built-in functions of OpenCL C. Whoever links this library links LLVM too.

find_path(SUREFOOT_LLVM_INCLUDE llvm/IR/Module.h HINTS /usr/lib/llvm-19/include NO_DEFAULT_PATH
          REQUIRED)

add_library(surefoot_builtins INTERFACE)
target_include_directories(surefoot_builtins SYSTEM INTERFACE ${SUREFOOT_LLVM_INCLUDE})
target_link_libraries(surefoot_builtins INTERFACE surefoot_base)
