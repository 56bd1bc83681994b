file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(opencl SOURCES ${sources} USES surefoot_driver surefoot_cpu_info
              NEEDS surefoot-driver surefoot-test-driver)
