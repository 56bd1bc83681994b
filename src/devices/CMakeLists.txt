file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
surefoot_layer(devices SOURCES ${sources} USES surefoot_ipc surefoot_source surefoot_cpu_info)
