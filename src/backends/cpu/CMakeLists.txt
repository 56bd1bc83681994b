# What the engine offers. Listing it starts no worker, so the host links this part alone.
surefoot_layer(cpu_info SOURCES info/engine_device.cpp info/engine_images.cpp
               info/engine_spirv.cpp USES surefoot_hal)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|inspect)\\.cpp$")
surefoot_layer(engine SOURCES ${sources} USES surefoot_compiler surefoot_ipc)

add_executable(surefoot-cpu main.cpp inspect.cpp)
target_link_libraries(surefoot-cpu PRIVATE surefoot_engine surefoot_ipc)
