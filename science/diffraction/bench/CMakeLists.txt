if(TARGET Surefoot::diffraction)
  add_executable(surefoot-bench-diffraction timing.cpp)
  target_link_libraries(surefoot-bench-diffraction PRIVATE Surefoot::diffraction)
endif()
