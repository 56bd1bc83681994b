file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(verify SOURCES ${sources} USES surefoot_recovery surefoot_cpu_info)
