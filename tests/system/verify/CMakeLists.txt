add_executable(surefoot-awkward-kernels awkward_kernels.cpp cases.cpp)
target_compile_options(surefoot-awkward-kernels PRIVATE -O0)
target_link_libraries(surefoot-awkward-kernels PRIVATE OpenCL::OpenCL)
set_target_properties(surefoot-awkward-kernels PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
