find_package(OpenCL REQUIRED)

add_executable(surefoot-example-saxpy saxpy.cpp)
target_link_libraries(surefoot-example-saxpy PRIVATE OpenCL::OpenCL)
