file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(ipc SOURCES ${sources} USES surefoot_runtime_core NEEDS surefoot-cpu)
