file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(recovery SOURCES ${sources} USES surefoot_source)
