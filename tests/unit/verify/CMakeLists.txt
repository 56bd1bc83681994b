file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(verify SOURCES ${sources} USES surefoot_verify)
