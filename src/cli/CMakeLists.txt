file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(surefoot ${sources})
target_link_libraries(surefoot PRIVATE surefoot_runtime_core)
# Their time goes to compiling large headers, and they run for microseconds.
set_source_files_properties(arguments.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0)
# The libraries of a conda or vendor environment may hold an older C++ runtime.
surefoot_private_runtime(surefoot)
