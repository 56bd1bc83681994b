if(TARGET Surefoot::scattering)
  add_executable(surefoot-bench-scattering timer.cpp)
  target_link_libraries(surefoot-bench-scattering PRIVATE Surefoot::scattering)
endif()
