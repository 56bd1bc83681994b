file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(recovery SOURCES ${sources} USES surefoot_runtime_core)
