file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(remote SOURCES ${sources} USES surefoot_backend)
target_compile_definitions(surefoot_remote PRIVATE XXH_INLINE_ALL)
