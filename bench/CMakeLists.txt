find_package(OpenCL REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(surefoot-bench ${sources})
target_link_libraries(surefoot-bench PRIVATE OpenCL::OpenCL)
# The drivers that it loads may need a newer C++ runtime than the system's.
surefoot_private_runtime(surefoot-bench)
