file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
surefoot_layer(driver SOURCES ${sources} USES surefoot_ipc surefoot_source)

add_executable(surefoot-driver main.cpp)
target_link_libraries(surefoot-driver PRIVATE surefoot_driver)
surefoot_private_runtime(surefoot-driver)
