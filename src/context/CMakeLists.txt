file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(context SOURCES ${sources} USES surefoot_backend)
