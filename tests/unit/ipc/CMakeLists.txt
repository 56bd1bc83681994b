file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(ipc SOURCES ${sources} USES surefoot_ipc surefoot_cpu_info NEEDS surefoot-cpu)
