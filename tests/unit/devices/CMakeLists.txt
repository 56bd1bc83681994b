file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(devices SOURCES ${sources} USES surefoot_devices NEEDS surefoot-driver)
