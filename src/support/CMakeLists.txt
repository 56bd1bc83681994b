file(GLOB sources CONFIGURE_DEPENDS *.cpp os/*.cpp)
surefoot_layer(base SOURCES ${sources} USES Threads::Threads ${CMAKE_DL_LIBS})
