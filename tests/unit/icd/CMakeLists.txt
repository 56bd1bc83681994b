file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(icd SOURCES ${sources} ${PROJECT_SOURCE_DIR}/src/icd/offered_device.cpp
  USES surefoot_cpu_info OpenCL::OpenCL NEEDS surefoot-icd surefoot-cpu)
target_compile_definitions(icd_test PRIVATE ICD_LIBRARY="$<TARGET_FILE:surefoot-icd>")
