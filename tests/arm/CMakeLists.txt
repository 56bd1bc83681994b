add_executable(arm_compiler compiler.cpp ${PROJECT_SOURCE_DIR}/src/backends/cpu/inspect.cpp)
target_link_libraries(arm_compiler PRIVATE surefoot_compiler surefoot_all_targets)

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/kernels/*.cpp)
list(FILTER kernels EXCLUDE REGEX "/(kernel|overheads)\\.cpp$")
add_executable(sampled_launch EXCLUDE_FROM_ALL sampled_launch.cpp ${kernels})
target_include_directories(sampled_launch PRIVATE .. ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(sampled_launch PRIVATE surefoot_engine)

set_target_properties(arm_compiler sampled_launch PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
