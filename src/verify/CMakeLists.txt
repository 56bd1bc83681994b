file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
surefoot_layer(verify SOURCES ${sources} USES surefoot_recovery surefoot_devices)
