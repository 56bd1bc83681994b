file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(hal SOURCES ${sources} USES surefoot_support)
target_compile_definitions(surefoot_hal PUBLIC SUREFOOT_VERSION="${PROJECT_VERSION}")
