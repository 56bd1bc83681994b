file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(driver_parts SOURCES ${sources} USES surefoot_driver)
