file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(source SOURCES ${sources} USES surefoot_hal)
