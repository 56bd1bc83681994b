# tests/system/test_random_faults.py runs these.
add_library(call_sequence OBJECT sequence.cpp sequence_images.cpp sequence_pointers.cpp)
target_link_libraries(call_sequence PUBLIC opencl_bindings)
target_compile_options(call_sequence PUBLIC -O0)
foreach(program planned_faults killed_drivers)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE call_sequence)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
