if(TARGET Surefoot::photon)
  add_executable(surefoot-bench-photon main.cpp scalar.cpp)
  target_link_libraries(surefoot-bench-photon PRIVATE Surefoot::photon)
endif()
