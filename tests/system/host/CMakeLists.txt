# tests/system/test_host.py runs it.
add_executable(host_client main.cpp soak.cpp)
target_link_libraries(host_client PRIVATE opencl_bindings Threads::Threads)
target_compile_options(host_client PRIVATE -O0)
set_target_properties(host_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
