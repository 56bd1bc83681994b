file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(source SOURCES ${sources} USES surefoot_source)
target_compile_definitions(source_test PRIVATE PREPROCESSOR="${CMAKE_C_COMPILER} -E -P -x c")
