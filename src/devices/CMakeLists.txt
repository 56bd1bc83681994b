file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(fleet SOURCES ${sources} USES surefoot_remote)
