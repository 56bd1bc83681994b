if(TARGET Surefoot::diffraction)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  surefoot_test(diffraction SOURCES ${sources} USES Surefoot::diffraction surefoot_science_common
                NEEDS surefoot-cpu surefoot-driver surefoot-test-driver)
  target_compile_definitions(diffraction_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/data/samples")
  surefoot_test_snippets(diffraction docs/diffraction.md)
endif()
