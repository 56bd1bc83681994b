if(NOT TARGET Surefoot::tensor)
  return()
endif()

add_executable(surefoot-bench-tensor jobs.cpp)
target_link_libraries(surefoot-bench-tensor PRIVATE Surefoot::tensor)
target_compile_options(surefoot-bench-tensor PRIVATE -O1)

find_library(SUREFOOT_CLBLAST clblast)
if(SUREFOOT_CLBLAST)
  add_executable(surefoot-bench-clblast clblast.cpp)
  target_link_libraries(surefoot-bench-clblast PRIVATE ${SUREFOOT_CLBLAST} OpenCL::OpenCL)
endif()
