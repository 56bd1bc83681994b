file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
surefoot_layer(context SOURCES ${sources} USES surefoot_fleet)
