file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(support SOURCES ${sources} USES surefoot_source)
