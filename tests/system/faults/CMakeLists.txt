# tests/system/test_failover.py runs it.
add_executable(fault_sequences main.cpp sequence.cpp)
target_link_libraries(fault_sequences PRIVATE opencl_bindings)
target_compile_options(fault_sequences PRIVATE -O0)
set_target_properties(fault_sequences PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
