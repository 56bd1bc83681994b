file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|inspect)\\.cpp$")
surefoot_layer(engine SOURCES ${sources} USES surefoot_compiler)

add_executable(surefoot-cpu main.cpp inspect.cpp)
target_link_libraries(surefoot-cpu PRIVATE surefoot_engine surefoot_remote)
