file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(recovery SOURCES ${sources} USES surefoot_source)
target_compile_definitions(surefoot_recovery PRIVATE XXH_INLINE_ALL)
