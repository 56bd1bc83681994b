file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(engine SOURCES ${sources} USES surefoot_engine)
