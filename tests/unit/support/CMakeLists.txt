file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(base SOURCES ${sources} USES surefoot_backend)
