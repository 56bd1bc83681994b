if(NOT TARGET Surefoot::tensor)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp *_properties.cpp)
surefoot_test(tensor SOURCES ${sources} USES Surefoot::tensor NEEDS surefoot-test-driver)
surefoot_test_snippets(tensor docs/tensor.md)

add_executable(tensor_echo echo.cpp)
target_link_libraries(tensor_echo PRIVATE Surefoot::tensor)
target_compile_options(tensor_echo PRIVATE -O0)
set_target_properties(tensor_echo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
