add_executable(surefoot-example-saxpy saxpy.cpp)
target_link_libraries(surefoot-example-saxpy PRIVATE OpenCL::OpenCL)

# Khronos's C++ bindings, for OpenCL 1.2 and with exceptions.
add_library(opencl_bindings INTERFACE)
target_link_libraries(opencl_bindings INTERFACE OpenCL::OpenCL)
target_compile_definitions(opencl_bindings INTERFACE CL_HPP_ENABLE_EXCEPTIONS
                           CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120)

add_executable(surefoot-example-simulation simulation.cpp)
target_link_libraries(surefoot-example-simulation PRIVATE opencl_bindings)
