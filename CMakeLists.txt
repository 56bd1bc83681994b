cmake_minimum_required(VERSION 3.25)
project(Surefoot VERSION 0.1.0 LANGUAGES C CXX)

option(SUREFOOT_WERROR "Treat compiler warnings as errors" OFF)
option(SUREFOOT_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SUREFOOT_SCIENCE "Build the libraries under science/" ${PROJECT_IS_TOP_LEVEL})
option(SUREFOOT_QUICK "Compile quickly, and make slow programs. It needs Clang" OFF)
option(SUREFOOT_WITHOUT_WORKERS "Build no workers and check no kernels, for the science wheel" OFF)

include(cmake/Toolchain.cmake)

# From the bottom up: a layer may use only those before it.
foreach(layer support hal source ipc compiler backends/cpu backends/opencl devices recovery verify
              runtime icd api cli)
  add_subdirectory(src/${layer})
endforeach()

if(SUREFOOT_SCIENCE)
  add_subdirectory(science)
endif()

include(cmake/Install.cmake)

if(SUREFOOT_TESTS)
  enable_testing()
  find_package(OpenCL REQUIRED)
  foreach(part examples bench tests)
    add_subdirectory(${part})
  endforeach()
endif()

include(cmake/Units.cmake)
if(SUREFOOT_QUICK)
  include(cmake/Quick.cmake)
endif()
