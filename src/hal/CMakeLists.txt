file(GLOB sources CONFIGURE_DEPENDS *.cpp)
surefoot_layer(backend SOURCES ${sources} USES surefoot_base)
target_compile_definitions(surefoot_backend PUBLIC SUREFOOT_VERSION="${PROJECT_VERSION}")
