add_library(surefoot_bench_harness STATIC harness/serve.cpp harness/opencl.cpp)
target_include_directories(surefoot_bench_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(surefoot_bench_harness PUBLIC OpenCL::OpenCL)

foreach(subject kernels protection)
  file(GLOB sources CONFIGURE_DEPENDS ${subject}/*.cpp)
  add_executable(surefoot-bench-${subject} ${sources})
  target_link_libraries(surefoot-bench-${subject} PRIVATE surefoot_bench_harness)
  # The drivers that it loads may need a newer C++ runtime than the system's.
  surefoot_private_runtime(surefoot-bench-${subject})
endforeach()

# Only ./dev bench installs these template libraries, which are slow to compile.
find_path(SUREFOOT_VIENNACL viennacl/matrix.hpp)
find_path(SUREFOOT_BOOST_COMPUTE boost/compute.hpp)
if(SUREFOOT_VIENNACL AND SUREFOOT_BOOST_COMPUTE)
  add_executable(surefoot-bench-programs EXCLUDE_FROM_ALL programs/boost_compute.cpp
                 programs/viennacl.cpp)
  target_link_libraries(surefoot-bench-programs PRIVATE surefoot_bench_harness)
  target_compile_options(surefoot-bench-programs PRIVATE -O1 -w)
  surefoot_private_runtime(surefoot-bench-programs)
endif()

file(GLOB subjects CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/science/*/bench/CMakeLists.txt)
foreach(subject ${subjects})
  cmake_path(GET subject PARENT_PATH directory)
  cmake_path(RELATIVE_PATH directory BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE place)
  add_subdirectory(${directory} ${PROJECT_BINARY_DIR}/${place})
endforeach()
