find_library(SUREFOOT_LLVM_SHARED LLVM HINTS ${SUREFOOT_LLVM_INCLUDE}/../lib NO_DEFAULT_PATH REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(builtins SOURCES ${sources} USES surefoot_builtins surefoot_ipc surefoot_cpu_info
              ${SUREFOOT_LLVM_SHARED}
              NEEDS surefoot-cpu)
target_compile_definitions(builtins_test PRIVATE SUREFOOT_CLANG="${SUREFOOT_CLANG}")
