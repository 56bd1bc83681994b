if(NOT TARGET Surefoot::scattering)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_test(scattering SOURCES ${sources} USES Surefoot::scattering surefoot_science_common
              NEEDS surefoot-cpu surefoot-driver surefoot-test-driver)
file(RELATIVE_PATH root ${PROJECT_BINARY_DIR}/tests ${PROJECT_SOURCE_DIR})
set_source_files_properties(cases.cpp PROPERTIES COMPILE_DEFINITIONS SOURCE_FROM_TESTS="${root}")
surefoot_test_snippets(scattering docs/scattering.md)
