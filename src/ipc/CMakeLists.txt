file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(ipc SOURCES ${sources} USES surefoot_hal)
target_compile_definitions(surefoot_ipc PRIVATE XXH_INLINE_ALL)
