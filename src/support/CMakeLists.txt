# src/platform is part of this library: it returns our errors, and we call its files and streams.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../platform/*.cpp ../platform/posix/*.cpp
     ../platform/linux/*.cpp ../platform/${surefoot_processor}/*.cpp)
surefoot_layer(support SOURCES ${sources} USES Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(../platform/posix/thread_exit.cpp PROPERTIES
                            COMPILE_OPTIONS -fno-exceptions)
