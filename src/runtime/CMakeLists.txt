file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(runtime_core SOURCES ${sources} USES surefoot_devices surefoot_verify)
