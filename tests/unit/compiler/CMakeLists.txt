file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(compiler SOURCES ${sources} USES surefoot_compiler surefoot_all_targets)
