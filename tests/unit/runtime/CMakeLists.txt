surefoot_test(context SOURCES includes_test.cpp queue_test.cpp
              USES surefoot_context surefoot_remote NEEDS surefoot-cpu)
target_compile_definitions(context_test PRIVATE PREPROCESSOR="${CMAKE_C_COMPILER} -E -P -x c")
